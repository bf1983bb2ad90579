import type { Context } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { newSecret } from "#core/ids.ts";
import { toStorableText } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import { describeFailure } from "#features/plugins/mcp/failure.ts";
import { audit } from "#platform/access/audit.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import type { Connector, ConnectorAccount } from "#platform/db/generated/client.ts";
import { CONNECTORS_PAGE, openSignIn, seal, toStoredTools, whereAccount, withAccountLock } from "./account.ts";
import { loadKey } from "./vault.ts";

const SIGN_IN_MS = 20 * 60_000;
/** Asking again this soon returns the same link, so that a double click cannot cancel the first. */
const SAME_LINK_MS = 60_000;

/** Returns the address at which the actor lets Switchboard use their account. */
export function startSignIn(context: Context, connector: Connector): Promise<string> {
  const { db, actor } = context;
  const id = { userId: actor.id, connectorName: connector.name };
  // Report a missing key before anything is registered with the service.
  loadKey(context);
  return withAccountLock(context, id, async () => {
    const account = await db.connectorAccount.findUnique({ where: whereAccount(id) });
    const earlier = account && openSignIn(context, account);
    if (earlier?.link && Date.now() - earlier.startedAt < SAME_LINK_MS) return earlier.link;

    const state = newSecret();
    const signIn = await (await import("./oauth.ts")).beginSignIn(context, connector, state).catch((error) => {
      throw new AppError("unavailable", `Could not start signing in to ${connector.name}: ${describeFailure(error)}`);
    });
    const data = { state, signIn: seal(context, id, signIn), problem: null };
    await db.connectorAccount.upsert({ where: whereAccount(id), create: { ...id, ...data }, update: data });
    return signIn.link ?? "";
  });
}

/** Trades the code for tokens, and proves that they work by listing the server's tools. */
async function redeem(
  services: Services,
  account: ConnectorAccount & { connector: Connector },
  query: URLSearchParams,
): Promise<{ credentials: string; tools: object }> {
  const { name, url } = account.connector;
  const signIn = openSignIn(services, account);
  if (!signIn || Date.now() - signIn.startedAt > SIGN_IN_MS) throw new AppError("invalid", "the link has expired");
  const authorizationCode = query.get("code");
  if (!authorizationCode) {
    const error = query.get("error") ?? "no code";
    throw new AppError("forbidden", error === "access_denied" ? "access was not granted" : `it returned ${error}`);
  }
  const [{ exchangeCode }, { listOnce }] = await Promise.all([
    import("./oauth.ts"),
    import("#features/plugins/mcp/connection.ts"),
  ]);
  const response = { authorizationCode, iss: query.get("iss") ?? undefined };
  const credentials = await exchangeCode(services, account.connector, signIn, response);
  const auth = { token: async () => credentials.tokens.access_token };
  const tools = await listOnce({ name, type: "http", url, headers: {}, auth });
  return { credentials: seal(services, account, credentials), tools: toStoredTools(tools) };
}

/**
 * Where the service sends the browser back to. Only the person who began a sign-in can finish it. Otherwise they could
 * pass their link to a colleague, and so have the colleague's account connected as their own.
 */
export const callbackRoute: Route = async (services, request) => {
  const { db, urls } = services;
  const goTo = (path: string): Response => Response.redirect(urls.public + path, 303);
  const actor = await requireActor(services, request).catch((error) => {
    if (!isAppError(error) || error.code !== "unauthenticated") throw error;
  });
  if (!actor) return goTo("/login");

  const query = new URL(request.url).searchParams;
  const where = { state: toStorableText(query.get("state") ?? ""), userId: actor.id };
  const found = await db.connectorAccount.findFirst({ where });
  if (!found) return goTo(`${CONNECTORS_PAGE}?link=unknown`);

  await withAccountLock(services, found, async () => {
    const account = await db.connectorAccount.findFirst({ where, include: { connector: true } });
    // A second visit, as after a double click, finds the sign-in finished and only shows how it went.
    if (!account?.signIn) return;
    const outcome = await redeem(services, account, query).catch((error) => ({
      problem: toStorableText(`Could not connect: ${describeFailure(error).slice(0, 300)}`),
    }));
    await db.$transaction(async (tx) => {
      const data = { signIn: null, problem: null, ...outcome };
      const { count } = await tx.connectorAccount.updateMany({ where, data });
      if (count > 0 && "credentials" in outcome)
        await audit(tx, actor, "connectors.connect", { name: account.connectorName });
    });
  });
  return goTo(CONNECTORS_PAGE);
};
