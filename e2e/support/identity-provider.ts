import { generateKeyPairSync, hash, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const CLIENT_SECRET = "client-secret-of-the-test";

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** Starts a fake OpenID Connect and GitHub OAuth provider. Set `next` to the user who will sign in next. */
export async function startIdentityProvider() {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const grants = new Map();
  const provider = { next: {}, logins: {}, close: () => server.close() };

  function authorize({ query }) {
    const code = randomUUID();
    grants.set(code, { ...query, person: provider.next });
    return new URL(`${query.redirect_uri}?${new URLSearchParams({ code, state: query.state })}`);
  }

  function token({ form, headers }) {
    const grant = grants.get(form.code);
    const isPkceValid =
      !grant.code_challenge || grant.code_challenge === hash("sha256", form.code_verifier, "base64url");
    if (!isPkceValid || !atob(headers.authorization.slice(6)).endsWith(`:${CLIENT_SECRET}`)) return undefined;
    const result = { access_token: form.code, token_type: "Bearer" };
    if (!grant.scope.includes("openid")) return result;
    const iat = Math.floor(Date.now() / 1000);
    const { sub, sparse } = grant.person;
    const claims = {
      ...(sparse ? { sub } : grant.person),
      iss: provider.url,
      aud: grant.client_id,
      nonce: grant.nonce,
      iat,
      exp: iat + 3600,
    };
    const signed = `${encode({ alg: "RS256" })}.${encode(claims)}`;
    return {
      ...result,
      id_token: `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`,
    };
  }

  const userForToken = ({ headers }) => grants.get(headers.authorization.replace(/^(Bearer|token) /, "")).person;
  const routes = {
    "/.well-known/openid-configuration": () => ({
      issuer: provider.url,
      authorization_endpoint: `${provider.url}/login/oauth/authorize`,
      token_endpoint: `${provider.url}/login/oauth/access_token`,
      userinfo_endpoint: `${provider.url}/user`,
      jwks_uri: `${provider.url}/keys`,
    }),
    "/keys": () => ({ keys: [publicKey.export({ format: "jwk" })] }),
    "/login/oauth/authorize": authorize,
    "/login/oauth/access_token": token,
    "/user": userForToken,
    "/user/emails": (request) => userForToken(request).emails,
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, provider.url);
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const parsed = { query: Object.fromEntries(searchParams), form, headers: request.headers };
    const result = routes[pathname]?.(parsed) ?? provider.logins[pathname.replace("/users/", "")];
    if (result instanceof URL) response.writeHead(302, { location: result.href }).end();
    else
      response.writeHead(result ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(result ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  provider.url = `http://127.0.0.1:${server.address().port}`;
  return provider;
}

/** Returns an HTTP client that keeps cookies and follows redirects, which is enough to sign in. */
export function cookieClient(base, toReachable = (url) => url) {
  const jar = new Map();
  const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");
  async function request(url, init = {}) {
    const response = await fetch(new URL(toReachable(url), base), {
      ...init,
      redirect: "manual",
      headers: { cookie: cookie(), origin: base, ...init.headers },
    });
    for (const line of response.headers.getSetCookie()) jar.set(...line.match(/^([^=]+)=([^;]*)/).slice(1));
    return response;
  }
  return {
    request,
    cookie,
    /** Signs in and returns the path of the final redirect. */
    async signIn(provider) {
      const { csrfToken } = await (await request("/api/auth/csrf")).json();
      const body = new URLSearchParams({ csrfToken, callbackUrl: "/" });
      let response = await request(`/api/auth/signin/${provider}`, { method: "POST", body });
      while (/\/(api\/auth|oauth)\//.test(response.headers.get("location")))
        response = await request(response.headers.get("location"));
      return response.headers.get("location").replace(base, "");
    },
    /** Returns the name of the signed-in user. */
    whoAmI: async () => (await (await request("/api/login", { method: "POST" })).json()).user,
  };
}
