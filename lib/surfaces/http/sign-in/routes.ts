import { createRequire } from "node:module";
import type { AuthOptions } from "next-auth";
import { isAppError } from "#core/errors.ts";
import type { Check, Route } from "#core/feature.ts";
import { MIB, readBody } from "#core/http.ts";
import { log, logError } from "#core/log.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { findOrCreateSignInUser, storeClaims } from "#platform/access/identities.ts";
import { requireSameOrigin } from "#platform/access/request-actor.ts";
import { closeSession, openSession, SESSION_SECONDS, sessionCookieSettings } from "#platform/access/sessions.ts";
import { toActor } from "#platform/access/users.ts";
import { transaction } from "#platform/db/transaction.ts";
import { configuredProviders, findAllowedEmail, type Provider, type Visitor } from "./providers.ts";

const usableProviders = (services: Services): Provider[] =>
  configuredProviders(services).filter(({ clientSecret }) => clientSecret);

/** Builds the options for each request, so that a config reload applies immediately. */
function optionsFor(services: Services): AuthOptions {
  let opened: Awaited<ReturnType<typeof openSession>> | undefined;
  return {
    secret: services.secrets.session,
    session: { strategy: "jwt", maxAge: SESSION_SECONDS },
    cookies: { sessionToken: sessionCookieSettings(services) },
    pages: { signIn: "/login", error: "/login" },
    providers: usableProviders(services),
    logger: {
      error: (code, cause) => log.warn({ code, err: cause instanceof Error ? cause : cause.error }, "sign-in failed"),
    },
    callbacks: {
      async signIn({ user }) {
        const { account, emails, groups } = user as Visitor;
        const email = findAllowedEmail(services.config.current.signIn.allow, emails);
        if (!email) return false;
        try {
          opened = await transaction(services, async (tx) => {
            const person = await findOrCreateSignInUser(tx, account, email);
            const { id } = toActor(person);
            if (groups) await storeClaims(services, tx, person, account, groups);
            return openSession(tx, id, account.provider);
          });
          return true;
        } catch (error) {
          // next-auth would put a thrown error's message in the address bar.
          if (!isAppError(error)) logError("could not sign someone in")(error);
          return `/login?error=${isAppError(error) ? "disabled" : "failed"}`;
        }
      },
      jwt: ({ token }) => opened ?? token,
    },
  };
}

/** `/api/auth/*`, handled by next-auth. */
const auth: Route = async (services, request, { nextauth = "" }) => {
  // next-auth 4 is CommonJS, and reads its base URL only from the environment.
  const { default: nextAuth }: typeof import("next-auth") = createRequire(import.meta.url)("next-auth");
  process.env.NEXTAUTH_URL = services.urls.public;
  const nextUrl = new URL(request.url);
  // Anyone can post here, and next-auth would read a body of any size.
  const body = request.method === "POST" ? new Uint8Array(await readBody(request, MIB)) : undefined;
  const bounded = Object.assign(new Request(nextUrl, { method: request.method, headers: request.headers, body }), {
    nextUrl,
  });
  const params = { nextauth: nextauth.split("/") };
  return nextAuth(bounded as never, { params }, optionsFor(services));
};

const signOut: Route = async (services, request) => {
  requireSameOrigin(services, request);
  const headers = { location: "/login", "set-cookie": await closeSession(services, request.headers) };
  return new Response(null, { status: 303, headers });
};

/** Lists the providers for the sign-in page's buttons. */
const signInProviders: Route = async (services) =>
  Response.json(usableProviders(services).map(({ id, name }) => ({ id, name })));

export const signInRoutes = { auth, signOut, signInProviders };

export async function checkSignIn(services: Services): Promise<Check[]> {
  return configuredProviders(services).map(({ id, name, clientSecret, secretVariable }) => ({
    name: `sign-in with ${name}`,
    ok: Boolean(clientSecret),
    detail: clientSecret
      ? `Calls back to ${services.urls.public}/api/auth/callback/${id}`
      : `${secretVariable} is not set.`,
    cure: clientSecret ? undefined : `Set it in .env.local, then run ${cliCommand("config reload")}.`,
  }));
}
