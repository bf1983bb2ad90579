// Decides which kind of sandbox this node gives its runs: a writable root of their own, or the host's read-only system.

import { existsSync, readFileSync } from "node:fs";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import type { Problem } from "./ids.ts";
import { rootProblem } from "./probe.ts";
import { BASE_FOLDER, baseFailureFile, readSystem, type System } from "./root/systems.ts";

export type SandboxSystem =
  /** The agent is root, and can install packages. */
  | { writable: true; base: System; problem?: undefined }
  /** There is no problem if config.yaml asks for the host's system. */
  | { writable: false; base?: undefined; problem?: Problem };

export function systemOf({ config }: Pick<Services, "config">): SandboxSystem {
  if (config.current.sandbox.base === "host") return { writable: false };
  const problem = rootProblem();
  if (problem) return { writable: false, problem };
  const base = BASE_FOLDER && readSystem(BASE_FOLDER);
  if (base) return { writable: true, base };
  const failure = BASE_FOLDER && baseFailureFile(BASE_FOLDER);
  const cause =
    failure && existsSync(failure)
      ? `The base system could not be built: ${readFileSync(failure, "utf8")}`
      : "The base system has not been built.";
  return { writable: false, problem: { cause, cure: `Run ${cliCommand("setup")} as the server's user.` } };
}
