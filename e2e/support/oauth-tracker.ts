import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import {
  getOAuthProtectedResourceMetadataUrl,
  InvalidGrantError,
  InvalidTargetError,
  InvalidTokenError,
  mcpAuthRouter,
  requireBearerAuth,
  ServerError,
} from "@modelcontextprotocol/server-legacy/auth";
import express from "express";
import { z } from "zod";

/**
 * Starts an MCP server behind the SDK's own authorization server, which checks clients, redirect addresses and PKCE.
 * Like a hosted service, it binds tokens to its address, and accepts each code and refresh token once. Its consent page
 * has a link for each account. With `client`, that client is the only one, and none can register.
 */
export async function startOAuthTracker({ tools = ["find", "close"], client } = {}) {
  const app = express();
  const http = app.listen(0, "127.0.0.1");
  await once(http, "listening");
  const url = new URL(`http://127.0.0.1:${http.address().port}/mcp`);
  const clients = new Map(client && [[client.client_id, client]]);
  const [codes, accessTokens, refreshTokens] = [new Map(), new Map(), new Map()];
  const tracker = {
    url: url.href,
    tools,
    /** Every token that was ever issued. */
    issued: [],
    calls: [],
    requests: 0,
    rejections: 0,
    refreshes: 0,
    expiresIn: 3600,
    isDown: false,
    beforeRefresh: async () => {},
    accessTokens,
    refreshTokens,
    /** Opens a sign-in link and grants access as `account`. Returns the address that the browser is sent back to. */
    async consent(link, account) {
      const page = await (await fetch(link)).text();
      return new RegExp(`href="([^"]+)">${account}<`).exec(page)[1];
    },
    close: () => http.close().closeAllConnections(),
  };

  function issue(from, key, { client_id }, resource) {
    const grant = from.get(key);
    if (grant?.clientId !== client_id) throw new InvalidGrantError("Unknown or already used");
    if (resource?.href !== url.href) throw new InvalidTargetError("Name this server as the resource");
    from.delete(key);
    const [access_token, refresh_token] = [`at-${randomUUID()}`, `rt-${randomUUID()}`];
    accessTokens.set(access_token, grant);
    refreshTokens.set(refresh_token, grant);
    tracker.issued.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: "Bearer", expires_in: tracker.expiresIn };
  }

  const provider = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      registerClient: client ? undefined : (info) => clients.set(info.client_id, info).get(info.client_id),
    },
    async authorize({ client_id }, { codeChallenge, redirectUri, state, issuer }, response) {
      const link = (text, query) =>
        `<a href="${redirectUri}?${new URLSearchParams({ ...query, state, iss: issuer })}">${text}</a>`;
      const links = ["ann", "bob"].map((account) => {
        const code = randomUUID();
        codes.set(code, { account, codeChallenge, clientId: client_id });
        return link(account, { code });
      });
      response.send([...links, link("Deny", { error: "access_denied" })].join(" "));
    },
    challengeForAuthorizationCode: async (_client, code) => codes.get(code)?.codeChallenge ?? "",
    exchangeAuthorizationCode: async (who, code, _verifier, _redirect, resource) => issue(codes, code, who, resource),
    async exchangeRefreshToken(who, token, _scopes, resource) {
      if (tracker.isDown) throw new ServerError("Down for repairs");
      tracker.refreshes++;
      await tracker.beforeRefresh();
      return issue(refreshTokens, token, who, resource);
    },
    async verifyAccessToken(token) {
      const grant = accessTokens.get(token);
      if (grant) return { ...grant, token, scopes: [], expiresAt: Date.now() / 1000 + 60 };
      tracker.rejections++;
      throw new InvalidTokenError("Expired");
    },
    revokeToken: async (_client, { token }) => void refreshTokens.delete(token),
  };

  const handler = createMcpHandler(({ authInfo: { account, token } }) => {
    const server = new McpServer({ name: "tracker", version: "1" });
    for (const name of tracker.tools) {
      const spec = { description: `${name} a ticket`, inputSchema: z.object({ id: z.number() }) };
      server.registerTool(name, spec, ({ id }) => {
        tracker.calls.push(`${account} ${name}`);
        return { content: [{ type: "text", text: `Ticket ${id} of ${account}, by ${token}` }] };
      });
    }
    return server;
  });

  app.use((_request, _response, next) => {
    tracker.requests++;
    next();
  });
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }));
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(url);
  app.all("/mcp", requireBearerAuth({ verifier: provider, resourceMetadataUrl }), async (request, response) => {
    const { method, headers, auth } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    const answer = await handler.fetch(new Request(url, { method, headers, body }), { authInfo: auth });
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  return tracker;
}
