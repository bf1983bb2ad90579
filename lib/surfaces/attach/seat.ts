import type { RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Conversation, ConversationSpec, HarnessSettings } from "#engine/harness/contract.ts";
import type { Dialogue } from "#engine/runs/attempt/dialogue.ts";
import type { Attempt } from "#engine/runs/attempt/live.ts";
import { runUrl } from "#engine/runs/view.ts";
import { mask } from "#platform/record/mask.ts";
import { followEvents } from "#platform/record/read.ts";
import type { Frame, Notice } from "./protocol.ts";
import { RemoteHost } from "./remote-host.ts";

const JOIN_WITHIN_MS = 60_000;

/** Joins a terminal to its run. Resolves when there is nothing more to send it. */
type Take = (pid: number, send: (frame: Frame) => void, gone: AbortSignal) => Promise<void>;

/** This node's runs that wait for their terminal, by the hash of the ticket. */
export const emptySeats: Map<string, Take> = new Map();

function noticeOf(event: RunEvent, url: string): Notice | undefined {
  if (event.type === "approval_requested") {
    const where = `Answer at ${url}, or in another terminal with: switchboard approvals approve ${event.approval}`;
    return { text: `This call waits for approval. ${event.reason}\n${where}`, waiting: true };
  }
  if (event.type === "approval_decided")
    return { text: event.by ? `The call was ${event.status} by ${event.by}.` : "The call's approval expired." };
  if (event.type === "mode_changed") return { text: `${event.by} set the mode to ${event.mode}.` };
  return undefined;
}

/** Tells the terminal what its person should know, until the run's end is recorded or this node lets go of it. */
async function sendNotices(services: Services, { run, closed }: Attempt, send: (frame: Frame) => void): Promise<void> {
  const letGo = new AbortController();
  closed.then((ending) => typeof ending === "string" && letGo.abort());
  function tell(event: RunEvent): void {
    const notice = noticeOf(event, runUrl(services, run.id));
    if (notice) send({ notice });
  }
  await followEvents(services, run.id, tell, {
    types: ["approval_requested", "approval_decided", "mode_changed"],
    signal: letGo.signal,
  }).catch(run.abandon);
}

/** A conversation whose host is at the far end of an HTTP stream. */
export function awaitTerminal(
  services: Services,
  attempt: Attempt,
  dialogue: Dialogue,
  spec: ConversationSpec,
  settings: HarnessSettings,
): Promise<Conversation> {
  const { row, run } = attempt;
  const ticket = row.ticket ?? "";
  const joined = Promise.withResolvers<Conversation>();
  const timer = setTimeout(() => run.fail("The terminal never joined this run."), JOIN_WITHIN_MS);
  function withdraw(): void {
    clearTimeout(timer);
    emptySeats.delete(ticket);
  }

  emptySeats.set(ticket, (pid, send, gone) => {
    withdraw();
    const host = new RemoteHost(services, attempt, dialogue, spec);
    run.terminal = host;
    if (gone.aborted) host.leave();
    gone.addEventListener("abort", () => host.leave());
    send({
      open: {
        harness: run.harness,
        spec: { ...spec, instructions: mask(spec.instructions) },
        // The rest say what the server's own host runs.
        settings: Object.fromEntries(Object.entries(settings).filter(([key]) => key.startsWith("compaction."))),
        thread: run.threadId,
        url: runUrl(services, run.id),
      },
    });
    joined.resolve({
      facts: { pid, conversation: "terminal" },
      send: async (message) => send({ send: host.sending({ ...message, text: mask(message.text) }) }),
      close: async () => {},
    });
    return sendNotices(services, attempt, send);
  });
  run.onClose(() => {
    withdraw();
    joined.reject(run.signal.reason);
  });
  return joined.promise;
}
