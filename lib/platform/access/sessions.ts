import { createRequire } from "node:module";
import { parse as parseCookies } from "cookie";
import type { Actor } from "#core/command.ts";
import { bearerToken } from "#core/http.ts";
import { newSecret } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Db, DbClient } from "#platform/db/driver.ts";
import { audit } from "./audit.ts";
import { announceAccessChange } from "./changes.ts";
import { authenticateToken, issueToken, matchingTokenFilter, redeemLink, revokeTokens } from "./tokens.ts";
import { firstAdmin } from "./users.ts";

// This is loaded lazily with `require`, because next-auth 4 is CommonJS and CLI commands never need it.
const jwt = (): typeof import("next-auth/jwt") => createRequire(import.meta.url)("next-auth/jwt");

export const SESSION_SECONDS = 30 * 24 * 3600;

export interface Secrets {
  /** Encrypts sign-in cookies. It is stored, so users stay signed in across restarts and nodes. */
  session: string;
  /** Lets the CLI on this machine act as the first admin. It changes at each start. */
  local: string;
}

export interface SessionCookie {
  name: string;
  value: string;
  options: { httpOnly: true; sameSite: "lax"; path: "/"; secure: boolean; maxAge: number };
}

export async function loadSessionSecret(db: Db): Promise<string> {
  await db.secret.createMany({ data: { name: "session", value: newSecret() }, skipDuplicates: true });
  return (await db.secret.findUniqueOrThrow({ where: { name: "session" } })).value;
}

const isSecure = ({ urls }: Services): boolean => urls.public.startsWith("https:");

/** A preview on a sibling host name can set cookies for the parent domain, but browsers refuse it a `__Host-` one. */
function cookieName(services: Services): string {
  const prefix = services.env.previewDomain === "localhost" ? "__Secure-" : "__Host-";
  return `${isSecure(services) ? prefix : ""}next-auth.session-token`;
}

export function sessionCookieSettings(services: Services): Omit<SessionCookie, "value"> {
  return {
    name: cookieName(services),
    options: { httpOnly: true, sameSite: "lax", path: "/", secure: isSecure(services), maxAge: SESSION_SECONDS },
  };
}

/**
 * Creates a session and returns the payload for next-auth's cookie. The session is a database row, so that signing out
 * ends it on every node.
 */
export async function openSession(tx: DbClient, userId: string, by: string): Promise<{ sub: string; session: string }> {
  const expiresAt = new Date(Date.now() + SESSION_SECONDS * 1000);
  const { token } = await issueToken(tx, { userId, kind: "session", label: by, expiresAt });
  await audit(tx, await tx.user.findUniqueOrThrow({ where: { id: userId } }), "sign-in", { by });
  return { sub: userId, session: token };
}

/** Trades a one-time link for next-auth's session cookie. */
export async function signInByLink(services: Services, link: string): Promise<SessionCookie | undefined> {
  const token = await services.db.$transaction(async (tx) => {
    const userId = await redeemLink(tx, link);
    return userId && openSession(tx, userId, "link");
  });
  if (!token) return undefined;
  return {
    ...sessionCookieSettings(services),
    value: await jwt().encode({ token, secret: services.secrets.session, maxAge: SESSION_SECONDS }),
  };
}

/**
 * Whether a page on another origin made the request, other than by leading the person here. `SameSite` does not keep
 * cookies out of such a request when the two hosts are under one domain, as a preview's may be.
 */
export function isSentByAnotherPage(headers: Pick<Headers, "get">): boolean {
  return (
    /^(same|cross)-site$/.test(headers.get("sec-fetch-site") ?? "") && headers.get("sec-fetch-mode") !== "navigate"
  );
}

async function readSessionToken(services: Services, headers: Headers): Promise<string | undefined> {
  const cookie = parseCookies(headers.get("cookie") ?? "")[cookieName(services)];
  if (!cookie || isSentByAnotherPage(headers)) return undefined;
  const payload = await jwt()
    .decode({ token: cookie, secret: services.secrets.session })
    .catch(() => null);
  return payload?.session as string | undefined;
}

/** Ends the browser's session, and returns the `Set-Cookie` value that clears the cookie. */
export async function closeSession(services: Services, headers: Headers): Promise<string> {
  const session = await readSessionToken(services, headers);
  const revoked = session ? await revokeTokens(services.db, matchingTokenFilter(session, "session")) : [];
  if (revoked.length > 0) announceAccessChange(services);
  return `${cookieName(services)}=; Path=/; Max-Age=0; HttpOnly${isSecure(services) ? "; Secure" : ""}`;
}

async function authenticateCookie(services: Services, headers: Headers): Promise<Actor | undefined> {
  const session = await readSessionToken(services, headers);
  return session ? authenticateToken(services, session, "session") : undefined;
}

/** Returns the actor for an API token or a session cookie. Grants are read from the database each time. */
export async function authenticate(services: Services, headers: Headers): Promise<Actor | undefined> {
  const token = bearerToken(headers);
  if (token === undefined) return authenticateCookie(services, headers);
  if (token === services.secrets.local) return { ...(await firstAdmin(services.db)), local: true };
  return authenticateToken(services, token);
}
