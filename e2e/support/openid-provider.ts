import { once } from "node:events";
import { createServer } from "node:http";

/**
 * Starts a certified OpenID provider, with one client that calls back to `serverUrl`. Set `next` to the claims of the
 * person who will sign in next. As the standard says, it gives them at the userinfo endpoint, and only for their scope.
 */
export async function startOpenIdProvider(serverUrl, clientSecret) {
  const { default: Provider } = await import("oidc-provider");
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const handle = { url: `http://127.0.0.1:${server.address().port}`, next: {}, close: () => server.close() };
  const provider = new Provider(handle.url, {
    clients: [
      { client_id: "switchboard", client_secret: clientSecret, redirect_uris: [`${serverUrl}/api/auth/callback/oidc`] },
    ],
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, accountId) => ({ accountId, claims: () => handle.next }),
  });

  async function signInAndConsent(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = handle.next.sub;
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }
  const serve = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? signInAndConsent : serve)(request, response),
  );
  return handle;
}
