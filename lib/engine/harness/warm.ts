// A warm host costs about 100 MB, so only the harnesses that some setting chooses have one.
import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolveForAgent, resolveUnder } from "#platform/config/resolve.ts";
import type { Host } from "./contract.ts";

/** Any other host stops when it has had no conversation for between one and two of these periods. */
const IDLE_MS = 10 * 60_000;

/** Returns the harnesses that the deployment, a channel or a user has chosen for some agent. */
export async function chosenHarnesses({ db, config }: Pick<Services, "db" | "config">): Promise<HarnessName[]> {
  const { agents, channels, users } = config.current;
  const layers = await loadLayers(db, config.current, {});
  const stored = await db.setting.findMany({ where: { key: { startsWith: "harness." } }, select: { value: true } });
  const chosen = new Set([
    ...[...agents.keys()].map((agent) => resolveForAgent(layers, agent).harness.value),
    ...[channels, users].flatMap(Object.values).flatMap(({ harness }) => Object.values(harness ?? {})),
    ...stored.map(({ value }) => value),
  ]);
  return HARNESSES.filter((name) => chosen.has(name));
}

export async function warm({ db, config, hosts }: Services, name: HarnessName): Promise<Host> {
  return hosts.warm(name, resolveUnder(await loadLayers(db, config.current, {}), name));
}

/** Starts the chosen harnesses' hosts, and stops other hosts once they are idle. Returns a function that ends this. */
export async function keepChosenWarm(services: Services): Promise<() => void> {
  const listWarm = async (): Promise<HarnessName[]> => (services.env.warmHosts ? chosenHarnesses(services) : []);
  for (const name of await listWarm()) warm(services, name).catch(logError(`${name} did not start`));
  const timer = setInterval(
    () => listWarm().then((kept) => services.hosts.stopIdle(kept), logError("could not stop idle hosts")),
    IDLE_MS,
  ).unref();
  return () => clearInterval(timer);
}
