import { AppError, isAppError } from "#core/errors.ts";
import { type Check, feature, type Route } from "#core/feature.ts";
import { MIB, readBody } from "#core/http.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { chooseRunSettings } from "#engine/runs/choose.ts";
import { loadThread } from "#engine/runs/thread.ts";
import { isSlackChannel } from "#platform/access/channels.ts";
import type { Trigger } from "#platform/config/blocks/triggers.ts";
import { requireSecret } from "#platform/config/load.ts";
import { buildTriggeredRequest, fireTrigger } from "./fire.ts";
import { isSigned } from "./signature.ts";

const MAX_BODY_BYTES = MIB;

const triggerRoute: Route = async (services, request, { name = "" }) => {
  const { triggers, variables } = services.config.current;
  const trigger = Object.hasOwn(triggers, name) ? triggers[name] : undefined;
  const secret = trigger && variables[trigger.secretEnv]?.trim();
  const body = await readBody(request, MAX_BODY_BYTES);
  // An unknown name gets the same response, so that a stranger cannot find out which triggers exist.
  if (!trigger || !secret || !isSigned(request.headers, body, secret))
    throw new AppError(
      "unauthenticated",
      "Check the trigger's name, and send its secret as a bearer token or sign the body with it.",
    );
  try {
    return Response.json(await fireTrigger(services, name, trigger, body));
  } catch (error) {
    // Only a program reads the response, so an admin would otherwise never learn why nothing ran.
    if (isAppError(error)) log.warn({ trigger: name, reason: error.message }, "a trigger started no run");
    throw error;
  }
};

/** Checks that a payload could start a run now. */
async function checkTrigger(services: Services, name: string, trigger: Trigger): Promise<Check> {
  const check = { name: `trigger ${name}`, repo: trigger.repo };
  try {
    requireSecret(services.config.current, trigger.secretEnv);
    const { context, request } = await buildTriggeredRequest(services, trigger);
    const thread = await loadThread(context, request, {});
    const { agent } = await chooseRunSettings(context, request, {}, thread);
    const isPosted = thread.channel && (await isSlackChannel(services.db, thread.channel.id));
    const posting = isPosted ? "Its replies are posted in Slack." : "Its replies are not posted in Slack.";
    return { ...check, ok: true, detail: `${services.urls.public}/api/triggers/${name} runs ${agent}. ${posting}` };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { ...check, ok: false, detail: error.message, cure: `See triggers.${name} in config.yaml.` };
  }
}

export const triggers = feature({
  routes: { trigger: triggerRoute },
  checks: (services) =>
    Promise.all(
      Object.entries(services.config.current.triggers).map(([name, trigger]) => checkTrigger(services, name, trigger)),
    ),
});
