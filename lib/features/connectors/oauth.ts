// Every request to an authorization server. This file loads the MCP SDK, so import it only where it is used.
import {
  type AuthOptions,
  auth,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  OAuthErrorCode,
  type OAuthServerInfo,
  refreshAuthorization,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  selectClientAuthMethod,
} from "@modelcontextprotocol/client";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { remoteServerLookup } from "#features/plugins/load/variables.ts";
import type { Connector } from "#platform/db/generated/client.ts";
import { addSecret } from "#platform/record/mask.ts";
import { type Credentials, callbackUrl, maskCredentials, type SignIn } from "./account.ts";
import { requireSafeAddress } from "./address.ts";

const REQUEST_MS = 15_000;
/** A token is refreshed this long before it expires, or at half its life if that is later. */
const REFRESH_MARGIN_SECONDS = 60;
const CLIENT_ERRORS: string[] = [OAuthErrorCode.InvalidClient, OAuthErrorCode.UnauthorizedClient];

function fetchFor(serverUrl: string): FetchLike {
  return async (url, init) => {
    requireSafeAddress(serverUrl, url);
    return fetch(url, { redirect: "manual", ...init, signal: AbortSignal.timeout(REQUEST_MS) });
  };
}

/** Asks the server without a token. Its refusal may say where its metadata is, and which scope it needs. */
async function readChallenge(url: string): Promise<Pick<AuthOptions, "resourceMetadataUrl" | "scope">> {
  const response = await fetchFor(url)(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  return { resourceMetadataUrl, scope };
}

export async function discover(url: string): Promise<OAuthServerInfo> {
  const { resourceMetadataUrl } = await readChallenge(url);
  return discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn: fetchFor(url) });
}

/** Returns the client that the admin registered, if there is one. */
export function fixedClient(
  { config }: Services,
  { clientId, clientSecretEnv, issuer }: Pick<Connector, "clientId" | "clientSecretEnv" | "issuer">,
): StoredOAuthClientInformation | undefined {
  if (!clientId) return undefined;
  if (!clientSecretEnv) return { client_id: clientId, issuer };
  const secret = remoteServerLookup(config.current, [clientSecretEnv])(clientSecretEnv, undefined);
  addSecret(secret);
  return { client_id: clientId, client_secret: secret, issuer };
}

/** Runs one leg of the SDK's sign-in, which reads and fills in `signIn`. The second leg returns tokens. */
async function runLeg(
  services: Services,
  connector: Connector,
  signIn: SignIn,
  { state, ...options }: Partial<AuthOptions> & { state?: string },
): Promise<StoredOAuthTokens | undefined> {
  let tokens: StoredOAuthTokens | undefined;
  const redirectUrl = callbackUrl(services);
  const fixed = fixedClient(services, connector);
  await auth(
    {
      redirectUrl,
      clientMetadata: {
        client_name: "Switchboard",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
      },
      state: () => state ?? "",
      clientInformation: () => fixed ?? signIn.client,
      // Without this method, the SDK refuses to use the admin's client with any other authorization server.
      saveClientInformation: fixed ? undefined : (client) => void Object.assign(signIn, { client }),
      discoveryState: () => signIn.discovery,
      saveDiscoveryState: (discovery) => void Object.assign(signIn, { discovery }),
      codeVerifier: () => signIn.verifier ?? "",
      saveCodeVerifier: (verifier) => void Object.assign(signIn, { verifier }),
      tokens: () => undefined,
      saveTokens(issued) {
        tokens = issued;
      },
      redirectToAuthorization(url) {
        requireSafeAddress(connector.url, url);
        signIn.link = url.href;
      },
    },
    { ...options, serverUrl: connector.url, fetchFn: fetchFor(connector.url) },
  );
  return tokens;
}

export async function beginSignIn(services: Services, connector: Connector, state: string): Promise<SignIn> {
  const signIn: SignIn = { startedAt: Date.now() };
  const { resourceMetadataUrl, scope } = await readChallenge(connector.url);
  await runLeg(services, connector, signIn, { state, resourceMetadataUrl, scope: connector.scope ?? scope });
  return signIn;
}

function withTokens({ client, discovery }: Omit<Credentials, "tokens">, tokens: StoredOAuthTokens): Credentials {
  const life = tokens.expires_in;
  const refreshAt = life ? Date.now() + Math.max(life - REFRESH_MARGIN_SECONDS, life / 2) * 1000 : undefined;
  const credentials = { client, discovery, tokens, refreshAt };
  maskCredentials(credentials);
  return credentials;
}

export async function exchangeCode(
  services: Services,
  connector: Connector,
  signIn: SignIn,
  response: Pick<AuthOptions, "authorizationCode" | "iss">,
): Promise<Credentials> {
  const tokens = await runLeg(services, connector, signIn, response);
  const { client, discovery } = signIn;
  if (!tokens || !discovery) throw new AppError("unavailable", "it issued no token");
  return withTokens({ client, discovery }, tokens);
}

/** Returns new credentials, or undefined if the person must sign in again. Throws if it may work later. */
export async function refresh(
  services: Services,
  connector: Connector,
  credentials: Credentials,
): Promise<Credentials | undefined> {
  const { discovery, tokens } = credentials;
  const clientInformation = credentials.client ?? fixedClient(services, connector);
  if (!tokens.refresh_token || !clientInformation) return undefined;
  try {
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      resource: discovery.resourceMetadata?.resource,
      clientInformation,
      refreshToken: tokens.refresh_token,
      fetchFn: fetchFor(connector.url),
    });
    return withTokens(credentials, renewed);
  } catch (error) {
    const code = error instanceof OAuthError ? error.code : "";
    // A new sign-in registers a new client. If the admin's client is at fault, the tokens work again once it is fixed.
    if (code === OAuthErrorCode.InvalidGrant || (credentials.client && CLIENT_ERRORS.includes(code))) return undefined;
    throw error;
  }
}

/** Asks the service to cancel the tokens (RFC 7009), which the SDK has no call for. Returns whether it did. */
export async function revoke(services: Services, connector: Connector, credentials: Credentials): Promise<boolean> {
  const metadata = credentials.discovery.authorizationServerMetadata;
  const endpoint = metadata && "revocation_endpoint" in metadata && metadata.revocation_endpoint;
  const client = credentials.client ?? fixedClient(services, connector);
  if (typeof endpoint !== "string" || !client) return false;
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
  const response = await fetchFor(connector.url)(endpoint, {
    method: "POST",
    headers:
      method === "client_secret_basic" ? { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` } : {},
    body: new URLSearchParams({
      token: credentials.tokens.refresh_token ?? credentials.tokens.access_token,
      client_id,
      ...(method === "client_secret_post" && { client_secret }),
    }),
  });
  await response.body?.cancel();
  return response.ok;
}
