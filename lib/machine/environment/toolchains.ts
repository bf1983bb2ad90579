import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { isUnder } from "#core/paths.ts";
import type { Services } from "#core/services.ts";

export function toolchainsOf({ config }: Services): string[] {
  return config.current.sandbox.toolchains.map((path) => resolve(path.replace(/^~/, homedir())));
}

/** Returns the reason that a folder cannot be mounted in sandboxes, or undefined if it can. */
export function toolchainProblem({ env }: Services, path: string): string | undefined {
  if (!existsSync(path)) return `sandbox.toolchains names ${path}, which does not exist.`;
  const exposed = [env.home, dirname(env.configFile), homedir()].find(
    (folder) => existsSync(folder) && isUnder(realpathSync(path), realpathSync(folder)),
  );
  return exposed && `sandbox.toolchains names ${path}, which would show ${exposed} and its keys to the model.`;
}
