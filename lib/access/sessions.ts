import { createRequire } from "node:module";
import type { Actor } from "#core/command.ts";
import { bearerOf } from "#core/http.ts";
import { newSecret } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Db } from "#db/driver.ts";
import { redeemLink, userOfToken } from "./tokens.ts";
import { firstAdmin, toActor } from "./users.ts";

// next-auth 4 is CommonJS.
const jwt: typeof import("next-auth/jwt") = createRequire(import.meta.url)("next-auth/jwt");

const SESSION_SECONDS = 30 * 24 * 3600;

export interface Secrets {
  /** Seals sign-in cookies. It is stored, so people stay signed in across restarts and nodes. */
  session: string;
  /** Lets the CLI on this machine act as the first admin. It lasts for one boot. */
  local: string;
}

declare module "#core/services.ts" {
  interface Services {
    secrets: Secrets;
  }
}

export interface SessionCookie {
  name: string;
  value: string;
  options: { httpOnly: true; sameSite: "lax"; path: "/"; secure: boolean; maxAge: number };
}

export async function loadSecrets(db: Db): Promise<Secrets> {
  await db.secret.createMany({ data: { name: "session", value: newSecret() }, skipDuplicates: true });
  const { value } = await db.secret.findUniqueOrThrow({ where: { name: "session" } });
  return { session: value, local: newSecret() };
}

const isSecure = ({ urls }: Services): boolean => urls.public.startsWith("https:");
const cookieName = (services: Services): string => `${isSecure(services) ? "__Secure-" : ""}next-auth.session-token`;

/** Trades a one-time link for next-auth's session cookie. */
export async function signInByLink(services: Services, token: string): Promise<SessionCookie | undefined> {
  const sub = await redeemLink(services.db, token);
  if (!sub) return undefined;
  return {
    name: cookieName(services),
    value: await jwt.encode({ token: { sub }, secret: services.secrets.session, maxAge: SESSION_SECONDS }),
    options: { httpOnly: true, sameSite: "lax", path: "/", secure: isSecure(services), maxAge: SESSION_SECONDS },
  };
}

async function userOfCookie(services: Services, headers: Headers): Promise<Actor | undefined> {
  const prefix = `${cookieName(services)}=`;
  const cookie = headers
    .get("cookie")
    ?.split(/; */)
    .find((pair) => pair.startsWith(prefix));
  const session = await jwt
    .decode({ token: cookie?.slice(prefix.length), secret: services.secrets.session })
    .catch(() => null);
  const user = session?.sub ? await services.db.user.findUnique({ where: { id: session.sub } }) : null;
  return user ? toActor(user) : undefined;
}

/** Who is asking, by bearer token or by cookie. Grants are read afresh each time. */
export async function authenticate(services: Services, headers: Headers): Promise<Actor | undefined> {
  const bearer = bearerOf(headers);
  if (bearer === undefined) return userOfCookie(services, headers);
  if (bearer === services.secrets.local) return { ...(await firstAdmin(services.db)), local: true };
  return userOfToken(services.db, bearer);
}
