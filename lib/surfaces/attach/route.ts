import { requireSimpleJson } from "#core/command-body.ts";
import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { bearerToken, MAX_COMMAND_BYTES, parseJson, readBody } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import { streamJsonLines, streamResponse } from "#core/streamed.ts";
import { reloadActor, whileRunVisible } from "#platform/access/changes.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { toActor } from "#platform/access/users.ts";
import { forwardToRun, nodeUrl } from "#platform/db/nodes.ts";
import { beginRun, readTicket } from "./begin.ts";
import { pendingJoins, terminals } from "./driver.ts";
import { beginSchema, joinSchema, reportsSchema, typedCommandSchema, typedMessageSchema } from "./protocol.ts";

const MAX_BODY_BYTES = 64 * 1024;

const beginRoute: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const input = parseInput(beginSchema, parseJson(await readBody(request, MAX_BODY_BYTES)));
  return Response.json(await beginRun({ ...services, actor, surface: "cli" }, input));
};

/** Returns 202 until a worker has the run ready, and then returns the run's stream. */
const joinRoute: Route = async (services, request) => {
  const ticket = bearerToken(request.headers) ?? "";
  const { id, hash, credential } = readTicket(ticket);
  const row = await services.db.run.findFirst({ where: { id, ticket: hash }, include: { requester: true } });
  if (!row || row.facts) throw new AppError("unauthenticated", "This needs a ticket that has not been used.");
  if (row.endedAt) throw new AppError("conflict", row.error ?? `${id} has ended.`);
  if (row.attempt === 1 && row.node !== nodeUrl(services)) return forwardToRun(services, request, ticket);

  const { pid } = parseInput(joinSchema, parseJson(await readBody(request, MAX_BODY_BYTES)));
  const actor = await reloadActor(services, { ...toActor(row.requester), credential });
  const join = pendingJoins.get(hash);
  if (!join) return Response.json({ queued: row.attempt === 0 }, { status: 202 });
  const context = { ...services, actor, signal: request.signal };
  return streamJsonLines((send) => whileRunVisible(context, id, (gone) => join(pid, send, gone)));
};

/** `POST /api/attach` takes a user's token, `/join` takes a ticket, and the other operations take the run's token. */
export const attachRoute: Route = async (services, request, { operation = "" }) => {
  if (operation === "") return beginRoute(services, request, {});
  if (operation === "join") return joinRoute(services, request, {});

  const token = bearerToken(request.headers) ?? "";
  const session = services.sessions.get(token);
  if (!session) return forwardToRun(services, request, token);
  const terminal = terminals.get(session);
  if (!terminal) throw new AppError("forbidden", "This run's host is not a terminal.");
  const bytes = await readBody(request, MAX_COMMAND_BYTES);
  terminal.recordActivity(bytes.length);
  requireSimpleJson(bytes);
  const body = parseJson(bytes);

  if (operation === "command") {
    const { command } = parseInput(typedCommandSchema, body);
    return streamResponse("application/json", async (write) =>
      write(JSON.stringify(await terminal.runCommand(command))),
    );
  }
  if (operation === "report") terminal.report(parseInput(reportsSchema, body));
  else if (operation === "say") await terminal.say(parseInput(typedMessageSchema, body));
  else if (operation === "interrupt") await terminal.interrupt();
  else throw new AppError("not_found", `There is no /api/attach/${operation}.`);
  return Response.json({});
};
