import { messageOf } from "#core/errors.ts";
import { feature } from "#core/feature.ts";
import { listPlugins } from "./list.ts";
import { allPlugins, dropOldCopies } from "./registry.ts";

export const plugins = feature({
  commands: [listPlugins],

  async start(services) {
    if (!services.alone) await dropOldCopies(services, await allPlugins(services));
    return undefined;
  },

  checkConfig: allPlugins,

  async checks(services) {
    if (services.config.current.plugins.length === 0) return [];
    const check = await allPlugins(services).then(
      (all) => ({ ok: true, detail: all.map(({ name }) => name).join(", ") }),
      (error) => ({ ok: false, detail: messageOf(error), cure: "Fix the plugin, or take it out of config.yaml." }),
    );
    return [{ name: "plugins", ...check }];
  },
});
