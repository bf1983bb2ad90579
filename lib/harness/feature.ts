import { loadLayers } from "#config/layers.ts";
import { resolveUnder } from "#config/resolve.ts";
import { feature } from "#core/feature.ts";
import { logged } from "#core/log.ts";
import { HARNESSES } from "#core/words.ts";
import { gateRoute } from "./gate-route.ts";

export const harness = feature({
  routes: { gate: gateRoute },
  async start({ alone, db, config, hosts }) {
    const layers = await loadLayers(db, config.current, {});
    for (const name of alone ? [] : HARNESSES)
      hosts.warm(name, resolveUnder(layers, name)).catch(logged(`${name} did not start`));
    return () => hosts.stop();
  },
});
