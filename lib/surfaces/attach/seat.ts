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

/** Joins a terminal to its run. Resolves when there is nothing more to send to the terminal. */
type JoinTerminal = (pid: number, send: (frame: Frame) => void, gone: AbortSignal) => Promise<void>;

/** The runs on this node that are waiting for a terminal to join, keyed by the ticket's hash. */
export const emptySeats: Map<string, JoinTerminal> = new Map();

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

/** Sends approval and mode notices to the terminal, until the run ends or this node releases it. */
async function sendNotices(services: Services, { run, closed }: Attempt, send: (frame: Frame) => void): Promise<void> {
  const released = new AbortController();
  closed.then((ending) => typeof ending === "string" && released.abort());
  function sendNotice(event: RunEvent): void {
    const notice = noticeOf(event, runUrl(services, run.id));
    if (notice) send({ notice });
  }
  await followEvents(services, run.id, sendNotice, {
    types: ["approval_requested", "approval_decided", "mode_changed"],
    signal: released.signal,
  }).catch(run.abandon);
}

/** Waits for a terminal to join, and returns a conversation that is hosted by that terminal over an HTTP stream. */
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
        // The other settings apply only to hosts that run on the server.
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
