import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { isAppError, messageOf } from "#core/errors.ts";
import { type Check, feature } from "#core/feature.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import type { Host } from "./contract.ts";
import { gateRoute } from "./gate-route.ts";

async function warm({ db, config, hosts }: Services, name: HarnessName): Promise<Host> {
  return hosts.warm(name, resolveUnder(await loadLayers(db, config.current, {}), name));
}

function check(services: Services, name: HarnessName): Promise<Check> {
  return warm(services, name).then(
    ({ version }) => ({ name, ok: true, detail: `${version}, with its relay loaded` }),
    (error) => ({
      name,
      ok: false,
      detail: messageOf(error),
      cure:
        isAppError(error) && error.code === "setup"
          ? "Do as that says, then run `switchboard config reload`."
          : "Run `switchboard setup`, then start again.",
    }),
  );
}

export const harness = feature({
  routes: { gate: gateRoute },
  async start(services) {
    for (const name of services.alone ? [] : HARNESSES) warm(services, name).catch(logError(`${name} did not start`));
    return () => services.hosts.stop();
  },
  checks: (services) => Promise.all(HARNESSES.map((name) => check(services, name))),
});
