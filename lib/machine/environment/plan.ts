import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import type { Mirror } from "#machine/git/mirror.ts";
import { NO_SETUP, type ServiceConfig, toolName } from "#platform/config/blocks/environment.ts";
import { readDevcontainer } from "./guess/devcontainer.ts";
import type { SetupStep, WantedTool } from "./guess/guess.ts";
import { guessFromManifests } from "./guess/languages.ts";
import { loadRepoFiles, type RepoFiles } from "./guess/repo-files.ts";
import { readVersionFiles } from "./guess/version-files.ts";
import { loadRepoSettings, type RepoSettings } from "./settings.ts";
import { canonicalName, type Tool } from "./toolchains/catalog.ts";
import { toRange } from "./toolchains/versions.ts";

const MAX_TOOLS = 20;

/** The `source` of a tool that a person set. */
export const FROM_SETTINGS = "the repo's settings";

/** What a repo needs: its settings, with guesses from its files wherever they are silent. */
export interface EnvironmentPlan {
  /** A guessed image comes from devcontainer.json. If it cannot be pulled, the default base takes its place. */
  image?: { name: string; guessed: boolean };
  packages: string[];
  tools: Tool[];
  env: Record<string, string>;
  services: Record<string, ServiceConfig>;
  /** The commands that install the dependencies. If they are guessed, a failure does not end the run. */
  install: { steps: SetupStep[]; guessed: boolean };
  checks: string[];
  /** Sentences about files that could not be understood. */
  problems: string[];
  /** Sentences about settings in other tools' files that have no effect here. */
  ignored: string[];
}

/** Keeps the first request for each tool that can be understood. */
function chooseTools(wanted: WantedTool[]): Pick<EnvironmentPlan, "tools" | "problems" | "ignored"> {
  const tools = new Map<string, Tool>();
  const problems: string[] = [];
  const ignored: string[] = [];
  for (const { name: written, version, prefer, source } of wanted) {
    const name = canonicalName(written);
    if (tools.has(name)) continue;
    if (!toolName.safeParse(name).success || tools.size >= MAX_TOOLS) {
      ignored.push(`Ignored in ${source}: ${name.slice(0, 100)}.`);
      continue;
    }
    const range = version.length > 100 ? undefined : toRange(name, version);
    if (!range)
      problems.push(
        `${source} asks for ${name} ${version.slice(0, 100)}, which is not a released version, so the default is used.`,
      );
    else tools.set(name, { name, range, prefer, source });
  }
  return { tools: [...tools.values()], problems: problems.slice(0, MAX_TOOLS), ignored: ignored.slice(0, MAX_TOOLS) };
}

export function planEnvironment({ environment, setup, checks }: RepoSettings, files: RepoFiles): EnvironmentPlan {
  const devcontainer = readDevcontainer(files);
  const guess = guessFromManifests(files);
  const folders = new Set([".", ...guess.tools.map(({ source }) => posix.dirname(source))]);
  const { tools, problems, ignored } = chooseTools([
    ...Object.entries(environment.tools).map(([name, version]) => ({ name, version, source: FROM_SETTINGS })),
    ...[...folders].flatMap((folder) => readVersionFiles(files, folder)),
    ...guess.tools,
  ]);
  const image = environment.image ?? devcontainer.image;
  const ownSteps = setup && setup !== NO_SETUP ? [{ command: setup }] : [];
  return {
    image: image ? { name: image, guessed: !environment.image } : undefined,
    packages: environment.packages,
    tools,
    env: { ...devcontainer.env, ...environment.env },
    services: environment.services,
    install: { steps: setup ? ownSteps : [...guess.steps, ...devcontainer.steps], guessed: !setup },
    checks,
    problems: [...files.problems, ...problems],
    ignored: [...(devcontainer.ignored ? [devcontainer.ignored] : []), ...ignored],
  };
}

const plans = new LRUCache<string, EnvironmentPlan, Mirror>({
  max: 200,
  async fetchMethod(_key, _stale, { context: mirror }) {
    const [settings, files] = await Promise.all([loadRepoSettings(mirror), loadRepoFiles(mirror)]);
    return planEnvironment(settings, files);
  },
});

/** Returns the plan for the default branch. It installs nothing, so the first model call can wait for it. */
export function loadPlan(mirror: Mirror): Promise<EnvironmentPlan> {
  return plans.forceFetch(JSON.stringify([mirror.head, mirror.repo]), { context: mirror });
}
