import { isUtf8 } from "node:buffer";
import { AppError } from "#core/errors.ts";
import { feature, type Route } from "#core/feature.ts";
import { getVisibleRun } from "#engine/runs/view.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { signInFirst } from "#platform/access/sign-in-first.ts";

/** A model wrote the file. `sandbox` gives it no scripts and an origin of its own, and the rest lets it load nothing. */
const POLICY = "sandbox; default-src 'none'; img-src data:; media-src 'self'; style-src 'unsafe-inline'";
const SHOWN_IN_BROWSER = /^(image\/|video\/|audio\/|text\/(plain|html|markdown)$|application\/json$)/;

const runFile: Route = async (services, request, { id = "", file: fileId }) => {
  const { db } = services;
  const signIn = await signInFirst(services, request);
  if (signIn) return signIn;
  const run = await getVisibleRun({ db, actor: await requireActor(services, request) }, id);
  const file = await db.runFile.findFirst({ where: { id: fileId, runId: run.id } });
  if (!file) throw new AppError("not_found", `There is no file ${fileId}.`);
  const { name, mime, bytes } = file;
  const encodedName = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  const headers = {
    "content-type": mime.startsWith("text/") && isUtf8(bytes) ? `${mime}; charset=utf-8` : mime,
    "content-disposition": `${SHOWN_IN_BROWSER.test(mime) ? "inline" : "attachment"}; filename*=UTF-8''${encodedName}`,
    "cache-control": "private, max-age=3600",
    "content-security-policy": POLICY,
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
  };
  return new Response(bytes, { headers });
};

export const files = feature({ routes: { runFile } });
