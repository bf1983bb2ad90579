import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { signedOutLines } from "#platform/access/privileges.ts";
import { GAP } from "#platform/db/bus.ts";
import { describeOwner } from "./commands/target.ts";
import { type Config, loadConfig } from "./load.ts";
import { OVERRIDES_CHANGED, switchConfig } from "./overrides.ts";
import { adoptConfigFile } from "./supersede.ts";

const CONFIG_RELOADED = "config:reloaded";

const THIS_NODE = newId("node");

async function loadAndCheck(services: Services): Promise<Config> {
  try {
    const current = loadConfig(services.env.configFile);
    for (const feature of services.features) await feature.checkConfig?.({ ...services, config: { current } });
    return current;
  } catch (error) {
    throw new AppError("setup", `${messageOf(error)}\nNothing was reloaded: the old settings stand.`);
  }
}

export const reloadConfig = command({
  name: "config.reload",
  summary: "Read config.yaml and .env.local again, on every node",
  input: z.strictObject({}),
  grant: "config:write",
  async run(context) {
    const config = await loadAndCheck(context);
    const result = await context.db.$transaction(async (tx) => {
      await audit(tx, context.actor, "config.reload", {});
      return adoptConfigFile(context, tx, config);
    });
    await switchConfig(context, config);
    context.bus.publish(CONFIG_RELOADED, THIS_NODE);
    return result;
  },
  text: ({ dropped, signedOut }) =>
    lines([
      "Reloaded. Runs that start from now on use the new settings.",
      ...dropped.map(({ owner, key }) => [
        ["The file changed ", code(key), " for "],
        [owner.scope === "user" ? owner.name : describeOwner(owner), ", so what a command had set is dropped."],
      ]),
      ...signedOutLines(signedOut),
    ]),
});

/**
 * Follows other nodes' reloads and overrides, including those missed while disconnected. Returns a function that
 * unsubscribes.
 */
export function followReloads(services: Services): () => void {
  let loadedAt = new Date();
  async function reload(): Promise<void> {
    loadedAt = new Date();
    try {
      await switchConfig(services, loadConfig(services.env.configFile));
    } catch (error) {
      logError("another node reloaded its config, but this one cannot")(error);
    }
  }
  async function catchUp(): Promise<void> {
    if (await services.db.audit.findFirst({ where: { action: "config.reload", at: { gt: loadedAt } } })) await reload();
    else await switchConfig(services);
  }
  const subscriptions = [
    services.bus.subscribe(CONFIG_RELOADED, (node) => {
      if (node === THIS_NODE) loadedAt = new Date();
      else void reload();
    }),
    services.bus.subscribe(OVERRIDES_CHANGED, () =>
      switchConfig(services).catch(logError("could not apply a setting")),
    ),
    services.bus.subscribe(GAP, () => catchUp().catch(logError("could not look for a missed reload"))),
  ];
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
  };
}
