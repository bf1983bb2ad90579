import type { EventData } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { appendIn } from "#platform/record/append.ts";
import { announce, controlTopic } from "#platform/record/topics.ts";
import { enqueue, nudgeWorkers } from "./queue.ts";
import { workflowOf } from "./workflow.ts";

/** What to do once a transaction has committed. */
export type Afterwards = () => void;

type Message = Omit<EventData["message"], "id"> & { id?: string };

declare module "#core/services.ts" {
  interface Services {
    /** `steer`, for the folders that this one builds on. */
    steer(tx: Tx, runId: string, message: Message): Promise<Afterwards | undefined>;
  }
}

/** Makes a run look at its record, on whichever node has it. A parked workflow has no node, so it is queued. */
export async function wake(services: Services, tx: Tx, run: Pick<Run, "id" | "preset">): Promise<Afterwards> {
  const parks = workflowOf(services, run) !== undefined;
  if (parks) await enqueue(services, tx, run.id);
  return () => {
    announce(services.bus, run.id);
    if (parks) nudgeWorkers(services, run.id);
    else services.bus.publish(controlTopic(run.id));
  };
}

/**
 * Adds a message to a live run as its next turn. With no `author`, it is not a person's. A `delivered` event
 * with its id follows once the model has it. Answers nothing if the run has ended.
 */
export async function steer(
  services: Services,
  tx: Tx,
  runId: string,
  message: Message,
): Promise<Afterwards | undefined> {
  const events = [{ type: "message" as const, ...message, id: message.id ?? newId("msg") }];
  if (!(await appendIn(tx, runId, { events }))) return undefined;
  return wake(services, tx, await tx.run.findUniqueOrThrow({ where: { id: runId } }));
}
