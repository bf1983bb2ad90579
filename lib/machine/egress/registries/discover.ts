// Finds the public registries by asking package managers. Only copies that no repo or run can change are asked.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "#core/env.ts";
import { memoize } from "#core/memoize.ts";
import type { Services } from "#core/services.ts";
import { isListed, type Target } from "../hosts.ts";
import { addressesIn } from "./managers/manager.ts";
import { PROBES, type Probe } from "./probes.ts";
import { hostOf, registrySettings } from "./settings.ts";

export const PROBE_TIMEOUT_MS = 120_000;

/** Runs a shell script where some package managers are installed, and returns its output. */
export type RunScript = (script: string) => Promise<string>;

interface Discovery {
  systems: Map<string, RunScript>;
  /** Each probe runs once in each system. */
  asked: Map<string, Promise<void>>;
  /** Hosts, by what named them. A manager's defaults are the same in every copy, so these outlast a restart. */
  found: Record<string, string[]>;
}

const fileOf = ({ home }: Env): string => join(home, "registries.json");

const discoveryOf = memoize(
  (env: Env): Discovery => ({
    systems: new Map(),
    asked: new Map(),
    found: existsSync(fileOf(env)) ? JSON.parse(readFileSync(fileOf(env), "utf8")) : {},
  }),
);

/** Adds a place whose package managers may be asked, such as the default base. Nothing runs until a host is unknown. */
export function addTrustedSystem(env: Env, id: string, run: RunScript): void {
  discoveryOf(env).systems.set(id, run);
}

export const hostsNamedBy = (env: Env, source: string): string[] => discoveryOf(env).found[source] ?? [];

export function rememberHosts(env: Env, source: string, addresses: string[]): void {
  const { found } = discoveryOf(env);
  const hosts = [...new Set(addresses.map(hostOf))];
  if (hosts.length === 0 || String(found[source]) === String(hosts)) return;
  found[source] = hosts;
  writeFileSync(`${fileOf(env)}.new`, JSON.stringify(found, null, 2), { flush: true });
  renameSync(`${fileOf(env)}.new`, fileOf(env));
}

function onServer({ config }: Services): RunScript {
  const { PATH = "", HOME, RUSTUP_HOME, JAVA_HOME, PYENV_ROOT, TMPDIR } = config.current.variables;
  // npm and Corepack come with the server's Node.
  const env = { PATH: `${dirname(process.execPath)}:${PATH}`, HOME, RUSTUP_HOME, JAVA_HOME, PYENV_ROOT, TMPDIR };
  const options = { cwd: "/", timeout: PROBE_TIMEOUT_MS, env: env as unknown as NodeJS.ProcessEnv };
  return (script) =>
    new Promise((resolve) => execFile("/bin/sh", ["-c", script], options, (_error, output) => resolve(output)));
}

async function ask(env: Env, { program, script }: Probe, source: string, run: RunScript): Promise<void> {
  const output = await run(`command -v ${program} >/dev/null && folder=$(mktemp -d) && cd "$folder" || exit
    trap 'rm -rf "$folder"' EXIT
    ${script}`).catch(() => "");
  rememberHosts(env, source, addressesIn(output));
}

function knownHosts({ config, env }: Services): string[] {
  const { hosts } = registrySettings(config.current);
  // A source that is a URL is the index of a registry, which has named the host of its downloads.
  const applies = ([source]: [string, string[]]): boolean =>
    config.current.egress.publicRegistries || addressesIn(source).some((index) => hosts.includes(hostOf(index)));
  const found = Object.entries(discoveryOf(env).found).filter(applies);
  return [...hosts, ...found.flatMap(([, named]) => named)];
}

/** Runs the probes that have no result yet, until `isDone` holds. */
async function discover(services: Services, isDone: () => boolean, probes = PROBES): Promise<void> {
  if (!services.config.current.egress.publicRegistries) return;
  const { systems, asked, found } = discoveryOf(services.env);
  for (const probe of probes) {
    // The server's own apt sources are read with its other settings, which a reload refreshes.
    const places = new Map(probe.perSystem ? systems : [["server", onServer(services)], ...systems]);
    for (const [id, run] of places) {
      if (isDone()) return;
      const attempt = `${probe.program} ${id}`;
      const source = probe.perSystem ? attempt : probe.program;
      if (source in found) continue;
      if (!asked.has(attempt)) asked.set(attempt, ask(services.env, probe, source, run));
      await asked.get(attempt);
    }
  }
}

/** Asks one package manager for its registries now, if they are not known yet. */
export function discoverRegistriesOf(services: Services, program: string): Promise<void> {
  const probes = PROBES.filter((probe) => probe.program === program);
  return discover(services, () => false, probes);
}

/** Returns every registry's host. */
export async function registryHosts(services: Services): Promise<string[]> {
  await discover(services, () => false);
  return [...new Set(knownHosts(services))];
}

export async function isRegistry(services: Services, target: Target): Promise<boolean> {
  const isKnown = (): boolean => isListed(knownHosts(services), target);
  if (isKnown()) return true;
  await discover(services, isKnown);
  return isKnown();
}
