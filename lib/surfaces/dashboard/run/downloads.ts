import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { toView } from "#engine/runs/view.ts";
import { readEvents } from "#platform/record/read.ts";
import { download } from "../download.ts";
import { openRunFromUrl } from "./reader.ts";

const BATCH = 200;

/** Returns a run's record as one JSON document, `{ run, events }`, with one event per line. */
export const runRecord: Route = async (services, request, params) => {
  const { run, own } = await openRunFromUrl(services, request, params);
  async function* parts(): AsyncGenerator<string> {
    yield `{"run":${JSON.stringify(toView(services, run))},"events":[`;
    for (let after = 0; after < run.lastSeq; after += BATCH) {
      const events = await readEvents(services.db, run.id, { after, limit: Math.min(BATCH, run.lastSeq - after), own });
      yield events.map((event) => `${event.seq > 1 ? "," : ""}\n${JSON.stringify(event)}`).join("");
    }
    yield "\n]}\n";
  }
  return download(`${run.id}.json`, "application/json", parts());
};

/** Serves an attached image, but only if it belongs to the run in the URL. */
export const runAttachment: Route = async (services, request, params) => {
  const { db } = services;
  const { run } = await openRunFromUrl(services, request, params);
  const id = params.attachment ?? "";
  const where = { runId: run.id, type: "message", data: { path: ["attachments"], array_contains: [{ id }] } };
  const image = (await db.event.count({ where })) > 0 && (await db.attachment.findUnique({ where: { id } }));
  if (!image) throw new AppError("not_found", `There is no attachment ${id}.`);
  const headers = {
    "content-type": image.mime,
    "cache-control": "private, max-age=3600",
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
  };
  return new Response(image.bytes, { headers });
};
