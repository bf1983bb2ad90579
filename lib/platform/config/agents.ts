import type { Effort, HarnessName, Mode, Preset } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import type { Problem } from "#core/input.ts";
import { notOneOf } from "#core/suggest.ts";
import type { ProfileConfig } from "./blocks/agents.ts";
import { BUILTIN_AGENTS } from "./builtin-agents.ts";
import type { ConfigFile } from "./schema.ts";

interface Choices {
  harness?: HarnessName;
  model?: string;
  fallbacks?: string[];
  effort?: Effort;
  mode?: Mode;
}

export interface Agent extends Preset, Choices {
  name: string;
  summary: string;
}

export type Agents = ReadonlyMap<string, Agent>;

function pickChoices({ harness, model, fallbacks, effort, modelSettings, mode }: ProfileConfig & Choices): Choices {
  const choices = { harness, model, fallbacks, mode, effort: effort ?? modelSettings?.reasoning?.effort };
  return Object.fromEntries(Object.entries(choices).filter(([, value]) => value !== undefined));
}

export function unknownAgentMessage(name: string, known: Iterable<string>): string {
  return notOneOf(name, "an agent", "agents", [...known]);
}

/** Resolves `extends` and `profile`. An agent's fields override its profile's, which override its parent agent's. */
export function buildAgents(file: ConfigFile, report: (problem: Problem) => void): Agents {
  const profiles = new Map(Object.entries(file.profiles));
  const declared = new Map(Object.entries(file.agents));
  const builtin = new Map(Object.entries(BUILTIN_AGENTS));
  const names = new Set([...builtin.keys(), ...declared.keys()]);

  function profile(name: string, path: string[], seen: string[] = []): Choices {
    const definition = profiles.get(name);
    if (!definition) report({ path, message: notOneOf(name, "a profile", "profiles", [...profiles.keys()]) });
    else if (seen.includes(name))
      report({ path, message: `profiles extend each other in a circle: ${[...seen, name].join(", ")}` });
    else
      return {
        ...(definition.extends && profile(definition.extends, ["profiles", name, "extends"], [...seen, name])),
        ...pickChoices(definition),
      };
    return {};
  }

  function parentOf(name: string, seen: string[]): Omit<Agent, "name"> | undefined {
    const parent = declared.get(name)?.extends;
    const definition = builtin.get(name);
    const path = ["agents", name, "extends"];
    if (definition && (parent === undefined || parent === name)) return { ...definition, base: name };
    if (parent === undefined)
      report({
        path: ["agents", name],
        message: `${unknownAgentMessage(name, builtin.keys())}. A new agent needs \`extends\``,
      });
    else if (!names.has(parent)) report({ path, message: unknownAgentMessage(parent, names) });
    else if (seen.includes(name))
      report({ path, message: `agents extend each other in a circle: ${[...seen, name].join(", ")}` });
    else return agent(parent, [...seen, name]);
    return undefined;
  }

  function agent(name: string, seen: string[] = []): Agent | undefined {
    const parent = parentOf(name, seen);
    const definition = declared.get(name) ?? {};
    return (
      parent && {
        ...parent,
        ...(definition.profile && profile(definition.profile, ["agents", name, "profile"])),
        ...pickChoices(definition),
        name,
        summary: definition.description ?? parent.summary,
        instructions: [parent.instructions, definition.instructions].filter(Boolean).join("\n\n"),
      }
    );
  }

  for (const name of profiles.keys()) profile(name, ["profiles", name]);
  return new Map([...names].flatMap((name) => agent(name) ?? []).map((built) => [built.name, built]));
}

export function getAgent(agents: Agents, name: string): Agent {
  const found = agents.get(name);
  if (!found) throw new AppError("invalid", unknownAgentMessage(name, agents.keys()));
  return found;
}
