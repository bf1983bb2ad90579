// A checkpoint lacks ignored files, large files and the newest edits, so a run goes to the node that has its workspace.
// The node that fetched the job passes it on over the bus. If that message is lost, the job's heartbeat runs out.

import type { Job } from "pg-boss";
import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import type { Presence } from "./presence.ts";
import type { RunJob } from "./queue.ts";
import { findLastNode } from "./sql.ts";

/** The part of a job that it takes to work on it and settle it. */
export type HeldJob = Pick<Job<RunJob>, "id" | "retryCount" | "data">;

export const jobsFor = (node: string): string => `jobs:${node}`;

/** Passes a job to another node that is alive and has the run's files. Returns false if there is none. */
export async function passToOwner(
  services: Services,
  presence: Presence,
  { id, retryCount, data }: HeldJob,
  signal: AbortSignal,
): Promise<boolean> {
  const lastNode = await findLastNode(services.sql, data.runId);
  if (!lastNode || lastNode === nodeUrl(services) || !(await presence.isAlive(lastNode, signal))) return false;
  services.bus.publish(jobsFor(lastNode), { id, retryCount, data } satisfies HeldJob);
  return true;
}
