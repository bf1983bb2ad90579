import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { toolchainProblem, toolchainsOf } from "#machine/environment/toolchains.ts";
import { findProgram, isRoot } from "./bubblewrap.ts";

function check(name: string, problem: string | undefined, detail: string, cure?: string): Check {
  return problem ? { name, ok: false, detail: problem, cure } : { name, ok: true, detail };
}

export function sandboxChecks(services: Services): Check[] {
  const program = (name: string, command: string): Check => {
    const path = findProgram(command);
    return check(name, path ? undefined : `${command} is not on PATH.`, path ?? "", `Install ${name}.`);
  };
  return [
    check(
      "sandbox",
      services.sandboxProblem,
      `bubblewrap starts, and runs commands as ${isRoot ? "nobody" : "this user"}.`,
    ),
    program("git", "git"),
    program("ripgrep", "rg"),
    ...toolchainsOf(services).map((path) =>
      check(
        `toolchain ${path}`,
        toolchainProblem(services, path),
        "Mounted read-only.",
        "Name the toolchain's own folder.",
      ),
    ),
  ];
}
