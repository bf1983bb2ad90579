// Serves the requests and WebSockets that arrive at a preview's host name. None of them ever reaches the dashboard.
import { type IncomingMessage, ServerResponse, request as send } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { parse, serialize } from "cookie";
import { AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { previewAt, previewUrl } from "#engine/runs/shown.ts";
import { getVisibleRun, type RunRow, runUrl } from "#engine/runs/view.ts";
import { authenticate, isSentByAnotherPage } from "#platform/access/sessions.ts";
import { agentFor, mayShareConnection } from "./app-agent.ts";
import { headersForApp, headersForVisitor } from "./headers.ts";
import { sendNotice } from "./notice.ts";
import { ENTER_PATH, openPass, PASS_COOKIE, type Pass, sealPass } from "./passes.ts";
import { recentVisits } from "./recent.ts";
import { findUpstream, type Upstream } from "./upstream.ts";

const PASS_SECONDS = 12 * 3600;
const RECHECK_MS = 15_000;
const FORWARDED = "x-switchboard-forwarded";
const STATUSES: Record<string, number> = { unauthenticated: 401, forbidden: 403, not_found: 404, conflict: 503 };

interface Visit {
  request: IncomingMessage;
  response: ServerResponse;
  runId: string;
  port: number;
  url: URL;
  /** Whether the visitor asked for a WebSocket or another protocol. */
  isUpgrade: boolean;
}

/** Trades the pass in the address for a cookie. */
function enter(services: Services, { request, response, url }: Visit): void {
  const query = new URL(request.url ?? "", url).searchParams;
  const pass = openPass(services, url.href, query.get("pass") ?? "");
  if (!pass) throw new AppError("forbidden", "This link has expired. Open the preview from the run again.");
  const next = URL.parse(query.get("path") ?? "/", url);
  const options = { path: "/", httpOnly: true, sameSite: "lax", secure: url.protocol === "https:" } as const;
  const cookie = serialize(PASS_COOKIE, sealPass(services, url.href, pass.credentials, PASS_SECONDS), options);
  const location = (next?.origin === url.origin ? next : url).href;
  response.writeHead(302, { location, "set-cookie": cookie, "cache-control": "no-store" }).end();
}

/** Returns the headers that sign the visitor in, and whether they came as a token and not in a pass. */
function credentialsOf(
  services: Services,
  { request, url }: Visit,
): { credentials: Pass["credentials"]; usedToken: boolean } {
  const { cookie = "", authorization } = request.headers;
  const pass = openPass(services, url.href, parse(cookie)[PASS_COOKIE]);
  return { credentials: pass?.credentials ?? (authorization ? { authorization } : {}), usedToken: !pass };
}

function requireOwnPage({ request, url, isUpgrade }: Visit, usedToken: boolean): void {
  const { origin } = request.headers;
  // Browsers count all previews as one site, so they would send the cookie for a page in another preview.
  const acts = isUpgrade || (request.method !== "GET" && request.method !== "HEAD");
  const namesOtherOrigin = origin && URL.parse(origin)?.hostname !== url.hostname && (acts || origin !== "null");
  if (!usedToken && (namesOtherOrigin || isSentByAnotherPage({ get: (name) => String(request.headers[name]) })))
    throw new AppError("forbidden", "This request came from another site.");
  // A service worker would see the visitor's next pass in its address, and could give it to anyone.
  if (request.headers["service-worker"]) throw new AppError("forbidden", "A preview cannot have a service worker.");
}

async function admit(services: Services, visit: Visit): Promise<RunRow> {
  const { credentials, usedToken } = credentialsOf(services, visit);
  const actor = await authenticate(services, new Headers(credentials));
  if (!actor) throw new AppError("unauthenticated", "Sign in to Switchboard to see this preview.");
  requireOwnPage(visit, usedToken);
  const run = await getVisibleRun({ db: services.db, actor }, visit.runId);
  if (!run.previewPorts.includes(visit.port)) throw new AppError("not_found", "This run has no such preview.");
  return run;
}

async function connect(services: Services, visit: Visit): Promise<{ upstream: Upstream; usedToken: boolean }> {
  const { request, runId, port } = visit;
  const { credentials, usedToken } = credentialsOf(services, visit);
  const [visits, key] = [recentVisits(services.bus), JSON.stringify([credentials, runId, port])];
  const known = visits.get(key);
  if (known && !known.isClosing) {
    requireOwnPage(visit, usedToken);
    return { upstream: { sandbox: known }, usedToken };
  }
  const upstream = await findUpstream(services, await admit(services, visit), !request.headers[FORWARDED]);
  visits.set(key, upstream.sandbox);
  return { upstream, usedToken };
}

function relay(
  visit: Visit,
  upstream: Upstream,
  usedToken: boolean,
  isShared = mayShareConnection(visit.request),
): Promise<void> {
  const { request, response, url, port, isUpgrade } = visit;
  const { socket, sandbox } = upstream;
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const headers = sandbox
    ? headersForApp(request.headers, url, port, usedToken)
    : { ...request.headers, [FORWARDED]: "1" };
  const translate = ({ headers }: IncomingMessage) => (sandbox ? headersForVisitor(headers, url, port) : headers);
  const connection = sandbox
    ? { agent: agentFor(sandbox.workspace, isShared), port }
    : { createConnection: () => socket };
  const outgoing = send({ method: request.method, path: request.url, headers, ...connection });
  outgoing.on("error", (error: NodeJS.ErrnoException) => {
    // The app may have closed an idle connection just as it was used again.
    const wasClosed = outgoing.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
    if (wasClosed && !response.headersSent && !response.destroyed) resolve(relay(visit, upstream, usedToken, false));
    else
      reject(
        isAppError(error) ? error : new AppError("unavailable", "The app closed the connection without a response."),
      );
  });
  outgoing.on("response", (reply) => {
    const {
      connection: _connection,
      "keep-alive": _keepAlive,
      "transfer-encoding": _encoding,
      ...endToEnd
    } = translate(reply);
    Promise.try(() => pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd), () => resolve())).catch(
      reject,
    );
  });
  outgoing.on("upgrade", (reply, app, head) => {
    // An ordinary connection may go on to carry other people's requests, so the app must never get hold of it.
    if (!isUpgrade) {
      app.destroy();
      return reject(new AppError("unavailable", "The app switched protocols without being asked to."));
    }
    const visitor = request.socket;
    const lines = Object.entries(translate(reply)).flatMap(([name, value]) =>
      [value].flat().map((each) => `${name}: ${each}\r\n`),
    );
    visitor.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
    app.unshift(head);
    pipeline(visitor, app, visitor, () => resolve());
  });
  response.once("close", resolve);
  if (isUpgrade) outgoing.end();
  else request.pipe(outgoing);
  return promise.finally(() => outgoing.destroy());
}

async function serve(services: Services, visit: Visit): Promise<void> {
  const { request, response } = visit;
  if (request.url?.startsWith(`${ENTER_PATH}?`)) return enter(services, visit);
  const { upstream, usedToken } = await connect(services, visit);
  upstream.sandbox?.touch();
  // An open connection keeps the sandbox alive, for as long as its visitor has access.
  const recheck = setInterval(() => {
    upstream.sandbox?.touch();
    admit(services, visit).catch(() => request.socket.destroy());
  }, RECHECK_MS);
  try {
    if (!response.destroyed) await relay(visit, upstream, usedToken);
  } finally {
    clearInterval(recheck);
    upstream.socket?.destroy();
  }
}

function explain(services: Services, { request, response, runId, port, isUpgrade }: Visit, error: unknown): void {
  const { code, message } = toAppError(error);
  if (code === "unauthenticated" && request.method === "GET" && !isUpgrade && !request.headers.authorization) {
    const query = new URLSearchParams({ path: request.url ?? "/" });
    const location = `${services.urls.public}/api/runs/${runId}/previews/${port}?${query}`;
    response.writeHead(302, { location, "cache-control": "no-store" }).end();
  } else sendNotice(response, STATUSES[code] ?? 502, message, runUrl(services, runId), code === "conflict");
}

/** Returns false, having done nothing, if the request is not for a preview's host. */
export function servePreview(
  services: Services,
  request: IncomingMessage,
  response: ServerResponse,
  isUpgrade = false,
): boolean {
  const preview = previewAt(services, request.headers.host);
  if (!preview) return false;
  const url = new URL(previewUrl(services, preview.runId, preview.port));
  const visit = { ...preview, request, response, url, isUpgrade };
  serve(services, visit).catch((error) => explain(services, visit, error));
  return true;
}

export function upgradePreview(services: Services, request: IncomingMessage, socket: Socket, head: Buffer): boolean {
  if (!previewAt(services, request.headers.host)) return false;
  socket.on("error", () => {}).unshift(head);
  // A refusal is an ordinary response, for which Node gives an upgrade no object.
  const response = new ServerResponse(request);
  response.assignSocket(socket);
  response.once("finish", () => socket.end());
  return servePreview(services, request, response, true);
}
