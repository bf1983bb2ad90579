import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { AppError } from "#core/errors.ts";
import { toStorableJson } from "#core/input.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { notOneOf } from "#core/suggest.ts";
import type { ListedTool } from "#features/plugins/mcp/types.ts";
import { withAdvisoryLock } from "#platform/db/advisory-lock.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Connector, ConnectorAccount } from "#platform/db/generated/client.ts";
import { addSecret, maskAll } from "#platform/record/mask.ts";
import { decrypt, encrypt, loadKey } from "./vault.ts";

export type AccountId = Pick<ConnectorAccount, "userId" | "connectorName">;

/** What the SDK learns while it begins a sign-in, and needs again to finish it. */
export interface SignIn {
  /** The client that this sign-in registered. Undefined if the connector has a client of its own. */
  client?: StoredOAuthClientInformation;
  discovery?: OAuthDiscoveryState;
  verifier?: string;
  /** Where the person grants access. */
  link?: string;
  startedAt: number;
}

export interface Credentials extends Pick<SignIn, "client"> {
  discovery: OAuthDiscoveryState;
  tokens: StoredOAuthTokens;
  /** When to stop using the access token, in milliseconds since the epoch. */
  refreshAt?: number;
}

export const CONNECTORS_PAGE = "/settings/connectors";

export const callbackUrl = ({ urls }: Services): string => `${urls.public}/api/connectors/callback`;

export const whereAccount = ({ userId, connectorName }: AccountId): { userId_connectorName: AccountId } => ({
  userId_connectorName: { userId, connectorName },
});

const ownerOf = ({ userId, connectorName }: AccountId): string => `${userId}/${connectorName}`;

export async function getConnector({ db }: Services, name: string): Promise<Connector> {
  const all = await db.connector.findMany({ orderBy: { name: "asc" } });
  const found = all.find((connector) => connector.name === name);
  if (found) return found;
  if (all.length === 0) throw new AppError("not_found", "There are no connectors. An admin can add one.");
  const names = all.map((connector) => connector.name);
  throw new AppError("not_found", notOneOf(name, "a connector", "connectors", names));
}

export function seal(services: Services, id: AccountId, value: SignIn | Credentials): string {
  return encrypt(loadKey(services), ownerOf(id), value);
}

export function openSignIn(services: Services, account: ConnectorAccount): SignIn | undefined {
  return account.signIn ? decrypt(loadKey(services), ownerOf(account), account.signIn) : undefined;
}

export function maskCredentials({ tokens, client }: Credentials): void {
  for (const secret of [tokens.access_token, tokens.refresh_token, client?.client_secret])
    if (secret) addSecret(secret);
}

/** Decrypts an account's tokens, and has this node mask them from then on. */
export function openCredentials(services: Services, account: ConnectorAccount): Credentials | undefined {
  if (!account.credentials) return undefined;
  const credentials = decrypt<Credentials>(loadKey(services), ownerOf(account), account.credentials);
  if (credentials) maskCredentials(credentials);
  return credentials;
}

/**
 * Gives one user's accounts to another, encrypted again for their new owner. Where both are connected, the new owner's
 * account stays. An unfinished sign-in is dropped.
 */
export async function moveAccounts(services: Services, tx: DbClient, fromId: string, intoId: string): Promise<void> {
  for (const account of await tx.connectorAccount.findMany({ where: { userId: fromId } })) {
    const id = { userId: intoId, connectorName: account.connectorName };
    const credentials = openCredentials(services, account);
    if (credentials) await tx.connectorAccount.deleteMany({ where: { ...id, credentials: null } });
    if (await tx.connectorAccount.count({ where: id })) continue;
    await tx.connectorAccount.update({
      where: whereAccount(account),
      data: {
        userId: intoId,
        credentials: credentials ? seal(services, id, credentials) : null,
        signIn: null,
        state: null,
      },
    });
  }
}

export const toStoredTools = (tools: ListedTool[]): object => JSON.parse(toStorableJson(maskAll(tools)));

const inTurn = serialByKey();

/**
 * Runs `work` while no other node or run is changing the account. Each lock holds a database connection, so a node
 * takes one at a time for each connector, which leaves connections for the work itself.
 */
export function withAccountLock<Result>(
  { sql }: Services,
  id: AccountId,
  work: () => Promise<Result>,
): Promise<Result> {
  return inTurn(id.connectorName, async () => {
    const result = Promise.withResolvers<Result>();
    await withAdvisoryLock(sql, `connector:${ownerOf(id)}`, () => work().then(result.resolve));
    return result.promise;
  });
}
