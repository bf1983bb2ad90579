import { WORKSPACE } from "#core/constants.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import { currentGeneration } from "./build-log.ts";
import type { SetupStep } from "./guess/guess.ts";
import { type EnvironmentPlan, loadPlan } from "./plan.ts";
import { programFolders, recipeFor, TOOLCHAINS, toolSteps, toolVariables } from "./toolchains/catalog.ts";
import { COMMANDS } from "./toolchains/conda.ts";
import { provideTools } from "./toolchains/provide.ts";
import { toolchainsOf } from "./toolchains.ts";

/** The run, or the `repos check`, for which an environment is built. */
export type EnvironmentUser = Pick<WorkspaceOwner, "signal" | "record" | "requester">;

/** What a repo's commands run with. It is resolved once for an attempt, so its setup and its sandbox always agree. */
export interface Environment extends Pick<EnvironmentPlan, "image" | "packages" | "services"> {
  /** Where the repo's checkout is in the sandbox. */
  root: string;
  /** The host folders in `sandbox.toolchains`, to mount at the same path with their programs on PATH. */
  toolchains: string[];
  /** The toolchains from conda-forge: host folders to mount read-only, keyed by their path in the sandbox. */
  mounts: Record<string, string>;
  /** The folders in the sandbox that come first on PATH. */
  path: string[];
  /** The name and exact version of each toolchain from conda-forge. */
  versions: string[];
  /** The variables of every command. */
  variables: Record<string, string>;
  /** Set if there is anything to install. */
  setup?: Setup;
  /** Sentences about what the repo needs and did not get. */
  problems: string[];
  /** Sentences about what differs from the repo's files, and probably does no harm. */
  remarks: string[];
  generation: number;
  /** The settings that this was resolved from. A setup's cached result is used only while they stay the same. */
  inputs: unknown[];
}

export interface Setup {
  /** The steps that install package managers. Like every guess, they may fail. */
  toolSteps: SetupStep[];
  install: EnvironmentPlan["install"];
  /** Only a command from the server's own settings may reach any public address. A repo's files never add a host. */
  anyPublic: boolean;
  /** The server's variables that only the install steps get. */
  secretNames: string[];
}

/** Resolves a repo's environment on the default branch, and installs the toolchains that this node lacks. */
export async function resolveEnvironment(
  services: Services,
  mirror: Mirror,
  user: EnvironmentUser,
): Promise<Environment> {
  const { repo } = mirror;
  const { sandbox } = services.config.current;
  const plan = await loadPlan(mirror);
  const { image, packages, tools, install } = plan;
  const { problem } = systemOf(services);
  const fallback = problem ? [`The sandbox has the server's own system, read-only. ${problem.cause}`] : [];
  const generation = currentGeneration(services, repo);
  const { toolchains, problems, remarks } = await provideTools(services, plan, generation, user);

  const steps = toolSteps(tools);
  const hasSetup = [packages, steps, install.steps].some((list) => list.length > 0);
  const setup = { toolSteps: steps, install, anyPublic: repo.setup !== undefined, secretNames: repo.setupEnv ?? [] };
  const versions = toolchains.map(({ name, version }) => `${name} ${version}`);
  const ofToolchains = toolchains.map(({ name }) => recipeFor(name).variables);
  const variables = Object.assign(toolVariables(tools), ...ofToolchains, sandbox.env, plan.env);
  return {
    root: WORKSPACE,
    image,
    packages,
    services: plan.services,
    toolchains: toolchainsOf(services),
    mounts: Object.fromEntries(toolchains.map(({ name, folder }) => [`${TOOLCHAINS}/${name}`, folder])),
    path: [...programFolders(tools), ...toolchains.map(({ name }) => `${TOOLCHAINS}/${name}/${COMMANDS}`)],
    versions,
    variables,
    setup: hasSetup ? setup : undefined,
    problems: [...plan.problems, ...problems],
    remarks: [...fallback, ...remarks, ...plan.ignored],
    generation,
    inputs: [image, packages, setup, versions, variables, sandbox.toolchains, process.versions.modules, generation],
  };
}
