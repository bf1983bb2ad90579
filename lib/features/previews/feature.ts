import { AppError } from "#core/errors.ts";
import { feature, type Route } from "#core/feature.ts";
import { previewUrl } from "#engine/runs/shown.ts";
import { getVisibleRun } from "#engine/runs/view.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { signInFirst } from "#platform/access/sign-in-first.ts";
import { credentialsIn, ENTER_PATH, sealPass } from "./passes.ts";
import { closeSandboxes } from "./sandboxes.ts";

/** The pass travels in an address, so it lasts only long enough to be traded for a cookie. */
const ENTRY_SECONDS = 60;

/** Sends a signed-in visitor from the dashboard to a preview's host, with a pass. */
const openPreview: Route = async (services, request, params) => {
  const signIn = await signInFirst(services, request);
  if (signIn) return signIn;
  const run = await getVisibleRun({ db: services.db, actor: await requireActor(services, request) }, params.id ?? "");
  const port = Number(params.port);
  if (!run.previewPorts.includes(port)) throw new AppError("not_found", "This run has no such preview.");
  const url = previewUrl(services, run.id, port);
  const query = new URLSearchParams({
    pass: sealPass(services, url, credentialsIn(request.headers), ENTRY_SECONDS),
    path: new URL(request.url).searchParams.get("path") ?? "/",
  });
  const location = new URL(`${ENTER_PATH}?${query}`, url).href;
  return new Response(null, { status: 302, headers: { location, "cache-control": "no-store" } });
};

export const previews = feature({
  routes: { openPreview },
  start: async (services) => () => closeSandboxes(services),
});
