import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { toolchainProblem, toolchainsOf } from "#machine/environment/toolchains.ts";
import { isRoot } from "./ids.ts";
import { CONTROLLERS, delegatedControllers } from "./limits/cgroup.ts";
import { startProblem } from "./probe.ts";
import { findProgram } from "./programs.ts";
import { systemOf } from "./system.ts";

function check(name: string, problem: string | undefined, detail: string, cure?: string): Check {
  return problem ? { name, ok: false, detail: problem, cure } : { name, ok: true, detail };
}

/** Runs still work on the host's system, so this is advice and not a failure. */
function systemCheck(services: Services): Check {
  const { writable, problem } = systemOf(services);
  const name = "sandbox system";
  if (writable) return { name, ok: true, detail: "Each thread is root in a writable copy of the base." };
  const detail = "Threads get this machine's programs, read-only, and cannot install system packages.";
  if (!problem) return { name, ok: true, detail: `${detail} sandbox.base asks for that.` };
  return { name, ok: true, detail: `${detail} ${problem.cause} ${problem.cure}`, cure: problem.cure };
}

function limitsCheck(): Check {
  const missing = CONTROLLERS.filter((controller) => !delegatedControllers().has(controller));
  const name = "sandbox limits";
  if (missing.length === 0) return { name, ok: true, detail: "cgroups limit memory, processes and CPU." };
  const cure = "Run the server as a systemd service with Delegate=yes.";
  const detail = `The host delegates no cgroup for ${missing.join(", ")}, so the server checks those twice a second${missing.includes("cpu") ? ", and sandbox.maxCpus has no effect" : ""}.`;
  return { name, ok: true, detail: `${detail} ${cure}`, cure };
}

export function sandboxChecks(services: Services): Check[] {
  const program = (name: string, command: string): Check => {
    const path = findProgram(command);
    return check(name, path ? undefined : `${command} is not on PATH.`, path ?? "", `Install ${name}.`);
  };
  return [
    check(
      "sandbox",
      startProblem()?.cause,
      `bubblewrap starts, and runs commands as ${isRoot ? "nobody" : "this user"}.`,
      startProblem()?.cure,
    ),
    ...(services.sandboxProblem ? [] : [systemCheck(services), limitsCheck()]),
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
