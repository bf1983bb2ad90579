import { LRUCache } from "lru-cache";
import { messageOf } from "#core/errors.ts";
import { note } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { EnvironmentUser } from "../environment.ts";
import type { EnvironmentPlan } from "../plan.ts";
import { describeTool, isPackageManager, type Tool } from "./catalog.ts";
import { provideToolchain, type Toolchain } from "./conda.ts";
import { fits } from "./versions.ts";

export interface ProvidedTools {
  toolchains: Toolchain[];
  /** A sentence for each tool that is missing. */
  problems: string[];
  /** A sentence for each tool that has another version than was asked for. */
  remarks: string[];
}

/** Every sandbox has the server's own Node, so it needs no download where it fits. */
export const usesServerNode = ({ name, range }: Tool): boolean => name === "node" && fits(process.versions.node, range);

function needsToolchain({ image }: EnvironmentPlan, tool: Tool): boolean {
  if (isPackageManager(tool)) return false;
  if (!image) return !usesServerNode(tool);
  // An image is chosen for the tools in it, so only a stated version replaces one. A guessed image may not be there.
  return tool.range !== "*" || (image.guessed && !usesServerNode(tool));
}

/** Remembers why an install failed, so that not every run waits for it to fail again. */
const failures = new LRUCache<string, string>({ max: 200, ttl: 600_000 });

/** Installs the plan's toolchains. One that cannot be installed is reported, and the system's own takes its place. */
export async function provideTools(
  services: Services,
  plan: EnvironmentPlan,
  generation: number,
  { signal, record }: EnvironmentUser,
): Promise<ProvidedTools> {
  const provided: ProvidedTools = { toolchains: [], problems: [], remarks: [] };
  for (const tool of plan.tools.filter((tool) => needsToolchain(plan, tool))) {
    const wanted = `${describeTool(tool)}, for ${tool.source},`;
    const key = JSON.stringify([tool, generation]);
    const known = failures.get(key);
    if (known) {
      provided.problems.push(known);
      continue;
    }
    try {
      const announce = (): Promise<void> => record(note(`Installing ${wanted} from conda-forge.`));
      const toolchain = await provideToolchain(services, tool, signal, announce);
      provided.toolchains.push(toolchain);
      if (!fits(toolchain.version, tool.range))
        provided.remarks.push(`${wanted} is not on conda-forge. The nearest version, ${toolchain.version}, is used.`);
    } catch (error) {
      signal.throwIfAborted();
      const problem = `${wanted} could not be installed. ${messageOf(error)}`;
      failures.set(key, problem);
      provided.problems.push(problem);
    }
  }
  return provided;
}
