import { hostname } from "node:os";
import { Readable } from "node:stream";
import { Agent, request as send } from "undici";
import { AppError } from "#core/errors.ts";
import { forwardableHeaders } from "#core/hop-headers.ts";
import { parseRunToken } from "#core/run-token.ts";
import type { Services } from "#core/services.ts";

const FORWARDED = "x-switchboard-forwarded";

/** Nodes reach each other directly, even where the server's other requests go through a proxy. */
const direct = new Agent();

/** Returns the URL at which other nodes reach this node. */
export function nodeUrl({ config, env, urls, alone }: Services): string {
  if (alone) return urls.local;
  const listensOnAll = env.host === "0.0.0.0" || env.host === "::";
  const defaultUrl = listensOnAll ? `http://${hostname()}:${new URL(urls.local).port}` : urls.local;
  return config.current.variables.SWITCHBOARD_NODE_URL?.trim().replace(/\/+$/, "") || defaultUrl;
}

/** Forwards a request with an unknown run token to the node that owns the run, since only that node can verify it. */
export async function forwardToRun(services: Services, request: Request, token = ""): Promise<Response> {
  const { id, attempt } = parseRunToken(token) ?? {};
  const where = { id, attempt, endedAt: null };
  const run = id && !request.headers.has(FORWARDED) ? await services.db.run.findFirst({ where }) : null;
  if (!run?.node || run.node === nodeUrl(services))
    throw new AppError("unauthenticated", "This needs the token of a live run.");

  const { pathname, search } = new URL(request.url);
  const response = await send(run.node + pathname + search, {
    method: request.method,
    headers: {
      ...Object.fromEntries(forwardableHeaders(request.headers)),
      [FORWARDED]: "1",
      "accept-encoding": "identity",
    },
    body: request.body && Readable.from(request.body),
    signal: request.signal,
    dispatcher: direct,
    headersTimeout: 0,
    bodyTimeout: 0,
  }).catch(() => {
    throw new AppError("unavailable", "The node that has this run cannot be reached.");
  });
  return new Response(Readable.toWeb(response.body) as ReadableStream, {
    status: response.statusCode,
    headers: forwardableHeaders(Object.entries(response.headers).map(([name, value]) => [name, String(value)])),
  });
}
