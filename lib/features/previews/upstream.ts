// Finds what serves a preview: a port in a sandbox on this node, or the node that has the sandbox.
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectSecurely } from "node:tls";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { type RunRow, withRequesterAndChannel } from "#engine/runs/view.ts";
import { targetOf } from "#machine/egress/hosts.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { presetOf, WRITING_RUNS } from "#platform/db/run-row.ts";
import { reopenSandbox } from "./reopen.ts";
import { type PreviewSandbox, sandboxesOf } from "./sandboxes.ts";

const NODE_TIMEOUT_MS = 5000;

/** The sandbox that serves a preview, or else a connection to the node that has it. */
export type Upstream = { sandbox: PreviewSandbox; socket?: undefined } | { sandbox?: undefined; socket: Duplex };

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

export async function findUpstream(services: Services, run: RunRow, mayForward: boolean): Promise<Upstream> {
  const newest = await newestInWorkspace(services, run);
  const sandbox = sandboxesOf(services.env).get(newest.id);
  const node = newest.node ?? newest.lastNode;
  if (node && node !== nodeUrl(services) && mayForward && !(sandbox && newest.endedAt)) {
    const socket = await connectToNode(node);
    if (socket) return { socket };
  }
  if (!sandbox && !newest.endedAt && !newest.parkedUntil)
    throw new AppError("conflict", "A run in this thread is starting or ending.");
  return { sandbox: sandbox ?? (await reopenSandbox(services, newest)) };
}
