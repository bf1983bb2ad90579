import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { MIB, parseJson, readBody } from "#core/http.ts";
import { requireSecret } from "#platform/config/load.ts";
import { storeSlackEvent } from "./incoming.ts";

const MAX_AGE_SECONDS = 5 * 60;

const verification = z.object({ type: z.literal("url_verification"), challenge: z.string() });

function isSigned(secret: string, headers: Headers, body: Buffer): boolean {
  const timestamp = headers.get("x-slack-request-timestamp");
  const actual = Buffer.from(headers.get("x-slack-signature") ?? "");
  const expected = Buffer.from(
    `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest("hex")}`,
  );
  const isRecent = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
  return isRecent && actual.length === expected.length && timingSafeEqual(actual, expected);
}

/** `POST /api/slack/events`: receives events as JSON, and button presses as form data. */
export const eventsRoute: Route = async (services, request) => {
  const config = services.config.current;
  if (services.alone || !config.variables.SLACK_SIGNING_SECRET)
    throw new AppError("not_found", "This server takes no Slack events over HTTP: SLACK_SIGNING_SECRET is not set.");
  const body = await readBody(request, MIB);
  if (!isSigned(requireSecret(config, "SLACK_SIGNING_SECRET"), request.headers, body))
    throw new AppError(
      "unauthenticated",
      "The signature does not match SLACK_SIGNING_SECRET, or is over five minutes old.",
    );

  const isForm = request.headers.get("content-type")?.startsWith("application/x-www-form-urlencoded");
  const payload = parseJson(isForm ? Buffer.from(new URLSearchParams(body.toString()).get("payload") ?? "") : body);
  const { challenge } = verification.safeParse(payload).data ?? {};
  if (challenge !== undefined) return Response.json({ challenge });
  await storeSlackEvent(services, payload);
  return new Response();
};
