import { deliveryCounts } from "#core/delivery.ts";
import type { EventData, NewEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { LiveRun } from "#core/live-run.ts";

/** Tells the model, once in a run, that it has answered while some of its work is not pushed. */
export class PushReminder {
  private id?: string;
  /** True while the reminder is the newest message that the model has seen. */
  isBeingAnswered = false;

  /** Call this with each event of the run, those of earlier attempts included. */
  read(event: NewEvent): void {
    if (event.type === "message" && event.earlierAnswer !== undefined) this.id = event.id;
    if (event.type === "delivered") this.isBeingAnswered = event.id === this.id;
  }

  /** Returns the message to send after this answer, if one is due. */
  async after(run: LiveRun, answer: string): Promise<EventData["message"] | undefined> {
    const delivery = this.id ? undefined : await run.workspace?.undeliveredWork();
    if (!delivery) return undefined;
    const text = [
      `Some work in the workspace is not delivered. The server counted this for ${delivery.branch}: ${deliveryCounts(delivery)}.`,
      "If you were asked not to commit or push, or the files are not meant to be kept, leave them as they are and say so. Otherwise commit and push them now.",
      "The person will read the answer that you just gave, followed by what you write next, so add only what is new or was wrong.",
    ].join("\n");
    return { id: newId("msg"), text, earlierAnswer: answer };
  }
}
