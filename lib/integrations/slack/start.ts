import { setMaxListeners } from "node:events";
import type { Services } from "#core/services.ts";
import { requireSecret } from "#platform/config/load.ts";
import type { Bot } from "./bot.ts";
import { syncChannelsPeriodically } from "./channels.ts";
import { fetchBotIdentity, webClient } from "./client.ts";
import { handleEvents } from "./handle/inbox.ts";
import { runAsLeader } from "./lease.ts";
import { disableLeaversPeriodically } from "./leavers.ts";
import { listenOnSocket } from "./receive/socket.ts";
import { rateLimitOptions, retryForever } from "./retry.ts";
import { showRuns } from "./show/follow.ts";
import { notifyPeople } from "./show/notify.ts";
import { Sender } from "./show/sender.ts";

/**
 * Starts the bot and returns a function that stops it. Every node receives events, but only the leader handles them and
 * writes to Slack.
 */
export async function startSlack(services: Services): Promise<() => Promise<void>> {
  const config = services.config.current;
  const token = requireSecret(config, "SLACK_BOT_TOKEN");
  const disconnect = config.variables.SLACK_APP_TOKEN ? listenOnSocket(services) : undefined;
  const stopLeading = runAsLeader(services, async (signal) => {
    // Every live run's card adds a listener to this signal.
    setMaxListeners(0, signal);
    const web = await webClient(config, token, rateLimitOptions(signal));
    const self = await retryForever("could not sign in to Slack with SLACK_BOT_TOKEN", signal, () =>
      fetchBotIdentity(web),
    );
    if (!self) return;
    const bot: Bot = { services, web, self, signal, sender: new Sender(web, signal) };
    await Promise.all([
      handleEvents(bot),
      showRuns(bot),
      notifyPeople(bot),
      syncChannelsPeriodically(bot),
      disableLeaversPeriodically(bot),
    ]);
  });
  return async () => {
    await Promise.all([disconnect?.(), stopLeading()]);
  };
}
