import type { AuthProvider } from "@modelcontextprotocol/client";
import { AppError } from "#core/errors.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import type { Connector, ConnectorAccount } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import {
  type AccountId,
  CONNECTORS_PAGE,
  type Credentials,
  openCredentials,
  seal,
  whereAccount,
  withAccountLock,
} from "./account.ts";

/** The SDK does not say which token was rejected. This soon after a refresh, it is that of a call made before it. */
const IN_FLIGHT_MS = 5000;

function notConnected({ urls }: Services, { connectorName }: AccountId): AppError {
  return new AppError(
    "unauthenticated",
    `The person who asked must connect their ${connectorName} account again, at ${urls.public}${CONNECTORS_PAGE}`,
  );
}

async function load(
  services: Services,
  id: AccountId,
): Promise<{ credentials: Credentials; connector: Connector; stored: string | null; user: { name: string } }> {
  const include = { connector: true, user: { select: { name: true } } };
  const account = await services.db.connectorAccount.findUnique({ where: whereAccount(id), include });
  const credentials = account && openCredentials(services, account);
  if (!account || !credentials) throw notConnected(services, id);
  return { credentials, connector: account.connector, stored: account.credentials, user: account.user };
}

/**
 * Returns an access token to use in place of `stale`. Many services accept a refresh token only once, and cancel the
 * whole grant if it is used again, so whoever waited for the lock takes the token that its holder got.
 */
function replaceToken(services: Services, id: AccountId, stale: string | undefined): Promise<string> {
  return withAccountLock(services, id, async () => {
    const { credentials, connector, stored, user } = await load(services, id);
    if (credentials.tokens.access_token !== stale) return credentials.tokens.access_token;
    const renewed = await (await import("./oauth.ts")).refresh(services, connector, credentials);
    const where = { ...id, credentials: stored };
    if (renewed) {
      const data = { credentials: seal(services, id, renewed) };
      // The old refresh token is spent, so the new one must not be lost to a short outage.
      await retryOutage(services, () => services.db.connectorAccount.updateMany({ where, data }));
      return renewed.tokens.access_token;
    }
    await services.db.$transaction(async (tx) => {
      const problem = "Your sign-in has expired or was revoked. Connect again.";
      await tx.connectorAccount.updateMany({ where, data: { credentials: null, problem } });
      await audit(tx, user, "connectors.expire", { name: connector.name });
    });
    throw notConnected(services, id);
  });
}

/** Gives the SDK a person's access token. It is read for each request, so that disconnecting takes effect at once. */
export function tokenSource(services: Services, id: AccountId): AuthProvider {
  let sent: string | undefined;
  let replacedAt = 0;
  return {
    async token() {
      const { tokens, refreshAt = Number.POSITIVE_INFINITY } = (await load(services, id)).credentials;
      const isDue = tokens.refresh_token && refreshAt <= Date.now();
      sent = isDue ? await replaceToken(services, id, tokens.access_token) : tokens.access_token;
      return sent;
    },
    async onUnauthorized() {
      if (Date.now() - replacedAt < IN_FLIGHT_MS) return;
      await replaceToken(services, id, sent);
      replacedAt = Date.now();
    },
  };
}

/** Asks the service to cancel the tokens of an account that was deleted here. Returns whether it did. */
export async function revokeAtService(
  services: Services,
  connector: Connector,
  account: ConnectorAccount,
): Promise<boolean> {
  try {
    const credentials = openCredentials(services, account);
    return credentials ? await (await import("./oauth.ts")).revoke(services, connector, credentials) : false;
  } catch (error) {
    logError(`could not revoke a token at ${connector.name}`)(error);
    return false;
  }
}
