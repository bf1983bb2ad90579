import { hostname } from "node:os";
import { Readable } from "node:stream";
import { Fault } from "#core/errors.ts";
import type { Services } from "#core/services.ts";

const FORWARDED = "x-switchboard-forwarded";
/** These describe one connection, not the message. */
const OF_THE_HOP = ["host", "connection", "keep-alive", "transfer-encoding", "content-length", "expect", "upgrade"];

/** Where the other nodes reach this one. */
export function nodeUrl({ config, env, urls, alone }: Services): string {
  if (alone) return urls.local;
  const everywhere = env.host === "0.0.0.0" || env.host === "::";
  const own = everywhere ? `http://${hostname()}:${new URL(urls.local).port}` : urls.local;
  return config.current.variables.SWITCHBOARD_NODE_URL?.trim().replace(/\/+$/, "") || own;
}

export function carried<Value>(headers: Iterable<[string, Value]>): [string, Value][] {
  return [...headers].filter(([name]) => !OF_THE_HOP.includes(name));
}

/** For a bearer that this node does not know: the answer of the node that has its run. Only that node can check it. */
export async function forwardToRun(services: Services, request: Request, bearer = ""): Promise<Response> {
  const [, id, attempt] = /^(run_\w+)\.(\d{1,9})\./.exec(bearer) ?? [];
  const where = { id, attempt: Number(attempt), endedAt: null };
  const run = id && !request.headers.has(FORWARDED) ? await services.db.run.findFirst({ where }) : null;
  if (!run?.node || run.node === nodeUrl(services))
    throw new Fault("unauthenticated", "This needs the bearer of a live run.");

  const { pathname, search } = new URL(request.url);
  const { request: send } = await import("undici");
  const answer = await send(run.node + pathname + search, {
    method: request.method,
    headers: { ...Object.fromEntries(carried(request.headers)), [FORWARDED]: "1", "accept-encoding": "identity" },
    body: request.body && Readable.from(request.body),
    signal: request.signal,
    headersTimeout: 0,
    bodyTimeout: 0,
  }).catch(() => {
    throw new Fault("unavailable", "The node that has this run cannot be reached.");
  });
  return new Response(Readable.toWeb(answer.body) as ReadableStream, {
    status: answer.statusCode,
    headers: carried(Object.entries(answer.headers).map(([name, value]) => [name, String(value)])),
  });
}
