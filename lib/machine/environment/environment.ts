import type { Services } from "#core/services.ts";
import type { Repo } from "#machine/git/repos.ts";
import { toolchainsOf } from "./toolchains.ts";

/** What a repo's commands run with. It is resolved once for an attempt, so its setup and its sandbox always agree. */
export interface Environment {
  /** Host folders to mount at the same path, with their programs on PATH. */
  toolchains: string[];
  /** The variables of every command. */
  variables: Record<string, string>;
  setup?: Setup;
  /** The settings that this was resolved from. A setup's cached result is used only while they stay the same. */
  inputs: unknown[];
}

/** The command that installs a repo's dependencies. */
export interface Setup {
  command: string;
  /** The server's variables that only this command gets. */
  secretNames: string[];
}

export function resolveEnvironment(services: Services, { setup, setupEnv }: Repo): Environment {
  const { toolchains, env } = services.config.current.sandbox;
  return {
    toolchains: toolchainsOf(services),
    variables: env,
    setup: setup ? { command: setup, secretNames: setupEnv ?? [] } : undefined,
    inputs: [setup, setupEnv, toolchains, env, process.versions.modules],
  };
}
