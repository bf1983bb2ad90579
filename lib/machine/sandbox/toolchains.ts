import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { isUnder } from "#core/paths.ts";
import type { Services } from "#core/services.ts";

export function toolchainsOf({ config }: Services): string[] {
  return config.current.sandbox.toolchains.map((path) => resolve(path.replace(/^~/, homedir())));
}

/** Why a folder cannot be mounted in sandboxes, if it cannot. */
export function toolchainProblem({ env }: Services, path: string): string | undefined {
  if (!existsSync(path)) return `sandbox.toolchains names ${path}, which does not exist.`;
  const held = [env.home, dirname(env.configFile), homedir()].find(
    (folder) => existsSync(folder) && isUnder(realpathSync(path), realpathSync(folder)),
  );
  return held && `sandbox.toolchains names ${path}, which would show ${held} and its keys to the model.`;
}
