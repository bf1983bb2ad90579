import { isAppError, messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { fetchBotIdentity, slackErrorCode, webClient } from "./client.ts";
import { SCOPES } from "./manifest.ts";

type Finding = Omit<Check, "name">;

async function check(name: string, variable: string, cure: string, probe: () => Promise<Finding>): Promise<Check> {
  try {
    return { name, ...(await probe()) };
  } catch (error) {
    if (isAppError(error)) return { name, ok: false, detail: error.message, cure };
    const refusal = slackErrorCode(error);
    if (refusal) return { name, ok: false, detail: `Slack rejected ${variable}: ${refusal}`, cure };
    return { name, ok: false, detail: messageOf(error), cure: "Check that this machine can reach Slack's API." };
  }
}

function botCheck(config: Config): Promise<Check> {
  const cure = "Set SLACK_BOT_TOKEN to the xoxb- token on the app's OAuth & Permissions page.";
  return check("Slack bot", "SLACK_BOT_TOKEN", cure, async () => {
    const { name, team, scopes } = await fetchBotIdentity(
      await webClient(config, requireSecret(config, "SLACK_BOT_TOKEN")),
    );
    const missing = SCOPES.filter((scope) => scopes && !scopes.includes(scope));
    if (missing.length === 0) return { ok: true, detail: `@${name} in ${team}` };
    return {
      ok: false,
      detail: `SLACK_BOT_TOKEN lacks ${missing.join(", ")}`,
      cure: `Update the app from ${cliCommand("slack manifest")}, and reinstall it.`,
    };
  });
}

function socketCheck(config: Config): Promise<Check> {
  const cure = "Set SLACK_APP_TOKEN to an xapp- token with connections:write, from the app's Basic Information page.";
  return check("Slack events", "SLACK_APP_TOKEN", cure, async () => {
    await (await webClient(config, requireSecret(config, "SLACK_APP_TOKEN"))).apps.connections.open();
    return { ok: true, detail: "by Socket Mode" };
  });
}

function httpCheck({ config, urls }: Services): Promise<Check> {
  const cure = "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET and an https PUBLIC_BASE_URL.";
  return check("Slack events", "SLACK_SIGNING_SECRET", cure, async () => {
    requireSecret(config.current, "SLACK_SIGNING_SECRET");
    return { ok: true, detail: `at ${urls.public}/api/slack/events` };
  });
}

export async function slackChecks(services: Services): Promise<Check[]> {
  const config = services.config.current;
  const { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET } = config.variables;
  if (!SLACK_BOT_TOKEN && !SLACK_APP_TOKEN && !SLACK_SIGNING_SECRET) return [];
  return Promise.all([botCheck(config), SLACK_APP_TOKEN ? socketCheck(config) : httpCheck(services)]);
}
