import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { previewUrl } from "#engine/runs/shown.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { dial } from "#machine/egress/dial.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { IDLE_MINUTES, offerSandbox, type PreviewSandbox, sandboxesOf } from "./sandboxes.ts";

const MAX_PREVIEWS = 10;

const preview = tool({
  name: "preview",
  description: "Give teammates a link to an app that is listening in the sandbox. Leave the app running.",
  needs: "read",
  ordered: true,
  input: z.object({ port: z.int().min(1).max(65_535) }),
  async run(context, { port }) {
    const { db, env, run, attempt, workspace } = context;
    if (context.alone) throw new AppError("unavailable", "A preview needs a running server, and this run has none.");
    const socket = await dial(await (workspace?.servedSandbox() ?? sandboxOf(context)), port).catch((error: Error) => {
      throw new AppError(
        "invalid",
        `${error.message} Start the app in the background first, and wait until it responds.`,
      );
    });
    socket.destroy();

    const where = { id: run.id, attempt: attempt.number };
    const { previewPorts } = await db.run.findUniqueOrThrow({ where, select: { previewPorts: true } });
    const ports = [...new Set([...previewPorts, port])];
    if (ports.length > MAX_PREVIEWS) throw new AppError("too_large", `A run can have ${MAX_PREVIEWS} previews.`);
    await db.run.updateMany({ where, data: { previewPorts: ports } });
    sandboxesOf(env).get(run.id)?.touch();

    const services = Object.values((await workspace?.main.environment)?.services ?? {});
    const later = services.some((service) => service.port === port)
      ? "It is one of the repo's services, so it starts again whenever the link is opened."
      : `It stays up until the thread's next run, or until nobody has used it for ${IDLE_MINUTES} minutes. Only the repo's services start again after that.`;
    const url = previewUrl(context, run.id, port);
    const reach =
      env.previewDomain === "localhost"
        ? " The link works only in a browser on the server's machine, until an admin sets PREVIEW_DOMAIN."
        : "";
    return {
      output: `People who can see this run can open ${url}, which is listed beside your reply. ${later}${reach}`,
      details: { preview: { port, url } },
    };
  },
});

/** Also offers the run's sandbox to the previews that earlier runs in its thread gave out. */
export function previewTools(context: RunContext): Tool[] {
  const { db, run, workspace } = context;
  if (!workspace) return [];
  // Someone who stops a run expects its processes to end.
  const shouldKeep = async ({ usedAt }: PreviewSandbox): Promise<boolean> =>
    usedAt !== undefined && (await db.run.count({ where: { id: run.id, stop: null } })) > 0;
  offerSandbox(context, run.id, workspace, shouldKeep);
  return [preview];
}
