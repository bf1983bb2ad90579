import { feature } from "#core/feature.ts";
import { slackChecks } from "./checks.ts";
import { linkOffer, linkSlack } from "./link/commands.ts";
import { slackManifest } from "./manifest.ts";
import { eventsRoute } from "./receive/route.ts";

export const slack = feature({
  commands: [slackManifest, linkOffer, linkSlack],
  routes: { slack: eventsRoute },
  checks: slackChecks,
  async start(services) {
    if (services.alone || !services.config.current.variables.SLACK_BOT_TOKEN) return undefined;
    return (await import("./start.ts")).startSlack(services);
  },
});
