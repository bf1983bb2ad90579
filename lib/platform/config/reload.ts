import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { describeOwner } from "./commands/target.ts";
import { type Config, loadConfig } from "./load.ts";
import { dropSuperseded } from "./supersede.ts";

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
    const dropped = await context.db.$transaction(async (tx) => {
      await audit(tx, context.actor, "config.reload", {});
      return dropSuperseded(tx, config);
    });
    context.config.current = config;
    context.bus.publish(CONFIG_RELOADED, THIS_NODE);
    announceAccessChange(context);
    return { dropped };
  },
  text: ({ dropped }) =>
    lines([
      "Reloaded. Runs that start from now on use the new settings.",
      ...dropped.map(({ owner, key }) => [
        ["The file changed ", code(key), " for "],
        [owner.scope === "user" ? owner.name : describeOwner(owner), ", so what a command had set is dropped."],
      ]),
    ]),
});

/**
 * Reloads the config when another node does, including reloads missed while disconnected. Returns a function that
 * unsubscribes.
 */
export function followReloads(services: Services): () => void {
  let loadedAt = new Date();
  function reload(): void {
    loadedAt = new Date();
    try {
      services.config.current = loadConfig(services.env.configFile);
      announceAccessChange(services);
    } catch (error) {
      logError("another node reloaded its config, but this one cannot")(error);
    }
  }
  async function catchUp(): Promise<void> {
    if (await services.db.audit.findFirst({ where: { action: "config.reload", at: { gt: loadedAt } } })) reload();
  }
  const subscriptions = [
    services.bus.subscribe(CONFIG_RELOADED, (node) => {
      if (node === THIS_NODE) loadedAt = new Date();
      else reload();
    }),
    services.bus.subscribe("gap", () => catchUp().catch(logError("could not look for a missed reload"))),
  ];
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
  };
}
