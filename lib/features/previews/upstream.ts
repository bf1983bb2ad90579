// Finds what serves a preview: a port in a sandbox on this node, or the node that has the sandbox.
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectSecurely } from "node:tls";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { type RunRow, withRequesterAndChannel } from "#engine/runs/view.ts";
import { dial } from "#machine/egress/dial.ts";
import { targetOf } from "#machine/egress/hosts.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { presetOf, WRITING_RUNS } from "#platform/db/run-row.ts";
import { reopenSandbox } from "./reopen.ts";
import { type PreviewSandbox, sandboxesOf } from "./sandboxes.ts";

const NODE_TIMEOUT_MS = 5000;

export interface Upstream {
  socket: Duplex;
  /** Unset if the socket leads to another node. */
  sandbox?: PreviewSandbox;
}

/** A thread's writing runs share a workspace, so a link shows the work of the newest. */
async function newestInWorkspace({ db }: Services, run: RunRow): Promise<RunRow> {
  if (presetOf(run).identity !== "write") return run;
  const where = { history: run.history, startedAt: { not: null }, ...WRITING_RUNS };
  return (await db.run.findFirst({ where, orderBy: { id: "desc" }, include: withRequesterAndChannel })) ?? run;
}

async function connectToNode(node: string): Promise<Duplex | undefined> {
  const url = new URL(node);
  const isSecure = url.protocol === "https:";
  const socket = isSecure ? connectSecurely({ ...targetOf(url), servername: url.hostname }) : connect(targetOf(url));
  socket.on("error", () => {});
  return once(socket, isSecure ? "secureConnect" : "connect", { signal: AbortSignal.timeout(NODE_TIMEOUT_MS) }).then(
    () => socket,
    () => void socket.destroy(),
  );
}

export async function connectToPreview(
  services: Services,
  run: RunRow,
  port: number,
  mayForward: boolean,
): Promise<Upstream> {
  const newest = await newestInWorkspace(services, run);
  let sandbox = sandboxesOf(services.env).get(newest.id);
  const node = newest.node ?? newest.lastNode;
  if (node && node !== nodeUrl(services) && mayForward && !(sandbox && newest.endedAt)) {
    const socket = await connectToNode(node);
    if (socket) return { socket };
  }
  if (!sandbox && !newest.endedAt && !newest.parkedUntil)
    throw new AppError("conflict", "A run in this thread is starting or ending.");
  sandbox ??= await reopenSandbox(services, newest);
  return connectToSandbox(sandbox, port);
}

export async function connectToSandbox(sandbox: PreviewSandbox, port: number): Promise<Upstream> {
  sandbox.touch();
  const socket = await dial(await sandbox.workspace.servedSandbox(), port).catch(() => {
    const advice = "Only the repo's services start again by themselves. Ask in the thread to start this one.";
    throw new AppError("unavailable", `Nothing is listening on port ${port}. ${advice}`);
  });
  return { socket, sandbox };
}
