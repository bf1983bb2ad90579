import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { MIB, parseJson, readBody } from "#core/http.ts";
import { toStorableJson } from "#core/input.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { markDue } from "#features/pulls/following.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Place, Webhook } from "#machine/git/forge-data.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { isSameName } from "./address.ts";
import { readIssue } from "./changes.ts";
import { handleMention } from "./mention.ts";
import { handleNewHead } from "./new-head.ts";
import type { Handled } from "./receipts.ts";
import { openRepo } from "./repos.ts";

/** GitHub's maximum payload size. */
const MAX_BYTES = 25 * MIB;

async function readVerifiedBody({ config }: Services, forge: Forge, request: Request): Promise<unknown> {
  const variable = forge.settings.webhookSecretEnv;
  const secret = variable && config.current.variables[variable]?.trim();
  const missing = variable ?? (forge.name === "github" ? "GITHUB_WEBHOOK_SECRET" : "webhookSecretEnv");
  if (!secret) throw new AppError("not_found", `The webhook is off, because ${missing} is not set.`);
  const body = String(await readBody(request, MAX_BYTES));
  if (!forge.isSigned(request.headers, body, secret))
    throw new AppError("unauthenticated", `The signature does not match ${variable}.`);
  // A repo's webhook on GitHub sends form-encoded data by default.
  const json = body.startsWith("payload=") ? (new URLSearchParams(body).get("payload") ?? "") : body;
  return JSON.parse(toStorableJson(parseJson(Buffer.from(json))));
}

/** Nothing is lost if this fails, because the next poll reads the same place. */
function readInBackground(services: Services, repo: Repo, place: Place): void {
  openRepo(services, repo)
    .then(async (opened) => readIssue(services, opened, await opened.remote.getIssue(place)))
    .catch((error) => log.warn({ err: error }, `could not read ${repo.name} #${place.number}`));
}

async function handleDelivery(services: Services, forge: Forge, webhook: Webhook | undefined): Promise<Handled> {
  if (!webhook) return { ignored: "This kind of event starts no run." };
  const { repoId: id, fullName, place, said, head, checkedCommit, pushedBranch } = webhook;
  const repos = (await listRepos(services)).filter(
    (repo) => services.forges.of(repo) === forge && isSameName(forge.fullNameOf(repo), fullName),
  );
  const [repo] = repos;
  if (!repo) return { ignored: `${fullName} is not a registered repo.` };
  const hosted = { forge, repo, id, fullName };
  const mentioned = said && (await handleMention(services, { hosted, ...said }));
  const reviewed = head && (await handleNewHead(services, hosted, head));
  if (place && webhook.needsReading) readInBackground(services, repo, place);
  const OR = [
    ...(place?.isPull ? [{ number: place.number }] : []),
    ...(checkedCommit ? [{ head: checkedCommit, state: "open" as const }] : []),
    ...(pushedBranch ? [{ base: pushedBranch, state: "open" as const }] : []),
  ];
  const isDue = await markDue(services, { repo: { in: repos.map(({ name }) => name) }, OR });
  const otherwise =
    isDue || webhook.needsReading ? { queued: "What has changed is being read." } : { ignored: "It asks for nothing." };
  return reviewed ?? mentioned ?? otherwise;
}

/** Handles a delivery to `/api/forges/<name>/webhook`. The address from 0.1.0 names no forge, and is GitHub's. */
export const forgeWebhook: Route = async (services, request, { name = "github" }) => {
  const forge = services.forges.all().find((each) => each.name === name);
  if (!forge) throw new AppError("not_found", "There is no forge with that name in the config.");
  const body = await readVerifiedBody(services, forge, request);
  return Response.json(await handleDelivery(services, forge, forge.parseWebhook(request.headers, body)));
};
