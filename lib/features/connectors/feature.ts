import { messageOf } from "#core/errors.ts";
import { feature } from "#core/feature.ts";
import { addConnector } from "./commands/add.ts";
import { connect, disconnect } from "./commands/connect.ts";
import { listConnectors } from "./commands/list.ts";
import { removeConnector } from "./commands/remove.ts";
import { callbackRoute } from "./sign-in.ts";
import { loadKey } from "./vault.ts";

export const connectors = feature({
  commands: [listConnectors, addConnector, removeConnector, connect, disconnect],
  routes: { connectorCallback: callbackRoute },

  async checks(services) {
    const all = await services.db.connector.findMany({ orderBy: { name: "asc" } });
    if (all.length === 0) return [];
    try {
      loadKey(services);
      return [{ name: "connectors", ok: true, detail: all.map(({ name }) => name).join(", ") }];
    } catch (error) {
      return [{ name: "connectors", ok: false, detail: messageOf(error) }];
    }
  },
});
