import { verify } from "@octokit/webhooks-methods";
import { AppError } from "#core/errors.ts";
import { MIB, parseJson, readBody } from "#core/http.ts";
import { toStorableJson } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import { repoByFullName } from "../tools/repos.ts";
import type { DeliveryResult } from "./delivery.ts";
import { handleMention } from "./mention.ts";
import { handleNewHead } from "./new-head.ts";
import { parseWebhookEvent } from "./payload.ts";

/** GitHub's maximum payload size. */
const MAX_BYTES = 25 * MIB;

async function readVerifiedBody({ config }: Services, request: Request): Promise<unknown> {
  const secret = config.current.variables.GITHUB_WEBHOOK_SECRET?.trim();
  if (!secret) throw new AppError("not_found", "The webhook is off, because GITHUB_WEBHOOK_SECRET is not set.");
  const signature = request.headers.get("x-hub-signature-256");
  const body = signature && String(await readBody(request, MAX_BYTES));
  if (!body || !(await verify(secret, body, signature)))
    throw new AppError("unauthenticated", "The signature does not match GITHUB_WEBHOOK_SECRET.");
  // A repo's webhook sends form-encoded data by default.
  const json = body.startsWith("payload=") ? (new URLSearchParams(body).get("payload") ?? "") : body;
  return JSON.parse(toStorableJson(parseJson(Buffer.from(json))));
}

async function handleDelivery(services: Services, event: string, body: unknown): Promise<DeliveryResult> {
  const webhookEvent = parseWebhookEvent(event, body);
  if (!webhookEvent) return { ignored: "This kind of event starts no run." };
  const repo = await repoByFullName(services, webhookEvent.repository.full_name);
  if (!repo) return { ignored: `${webhookEvent.repository.full_name} is not a registered repo.` };
  const delivered = { ...webhookEvent, repo };
  const mentioned = await handleMention(services, delivered);
  return (await handleNewHead(services, delivered)) ?? mentioned ?? { ignored: "It asks for nothing." };
}

/**
 * Handles a webhook delivery, and responds once the request is stored. It never calls GitHub, so it stays well within
 * GitHub's ten-second timeout.
 */
export async function githubWebhook(services: Services, request: Request): Promise<Response> {
  const body = await readVerifiedBody(services, request);
  return Response.json(await handleDelivery(services, request.headers.get("x-github-event") ?? "", body));
}
