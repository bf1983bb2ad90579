// An agent may install a package manager that the server lacks. Its own copy could name any host as a registry, so the
// server gets one from conda-forge and asks that.
import type { Env } from "#core/env.ts";
import { logError } from "#core/log.ts";
import { memoize } from "#core/memoize.ts";
import type { Services } from "#core/services.ts";
import { hostsNamedBy } from "#machine/egress/registries/discover.ts";
import { trustToolchains } from "#machine/egress/registries/toolchain-probes.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { TOOLCHAINS } from "./toolchains/catalog.ts";
import { provideToolchain } from "./toolchains/conda.ts";

/** The toolchains that each program needs. The default base has apt, npm and pip. */
const TOOLS_FOR = new Map([
  ["go", ["go"]],
  ["cargo", ["rust"]],
  ["ruby", ["ruby"]],
  ["mvn", ["java", "maven"]],
  ["gradle", ["java", "gradle"]],
]);

const LIST_PRESENT = 'for program; do command -v "$program" >/dev/null && echo "$program"; done';

const attemptsOn = memoize((_env: Env) => new Map<string, Promise<void>>());

async function provideCopy(services: Services, program: string): Promise<void> {
  const mounts: Record<string, string> = {};
  for (const name of TOOLS_FOR.get(program) ?? []) {
    const tool = { name, range: "*", source: "its registry's address" };
    const { folder } = await provideToolchain(services, tool, new AbortController().signal, async () => {});
    mounts[`${TOOLCHAINS}/${name}`] = folder;
  }
  await trustToolchains(services, { toolchains: [], mounts });
}

/** Gets a trusted copy of each package manager in the sandbox whose registry is unknown. Each is tried once. */
export async function provideTrustedCopies(services: Services, sandbox: Sandbox): Promise<void> {
  if (!services.config.current.egress.publicRegistries) return;
  const unknown = [...TOOLS_FOR.keys()].filter((program) => hostsNamedBy(services.env, program).length === 0);
  const request = { argv: ["sh", "-c", LIST_PRESENT, "sh", ...unknown], timeoutMs: 5000, maxBytes: 1000 };
  const { output } = await sandbox.call("exec", request).catch(() => ({ output: "" }));
  const attempts = attemptsOn(services.env);
  for (const program of unknown.filter((name) => output.split("\n").includes(name))) {
    if (!attempts.has(program))
      attempts.set(program, provideCopy(services, program).catch(logError(`could not find ${program}'s registry`)));
    await attempts.get(program);
  }
}
