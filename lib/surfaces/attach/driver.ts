import type { RunEvent } from "#core/events.ts";
import { programNameForUsers } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import type { Conversation, ConversationSpec } from "#engine/harness/contract.ts";
import { HARNESS } from "#engine/harness/harnesses.ts";
import type { Attempt } from "#engine/runs/attempt/attempt.ts";
import { runAttempt } from "#engine/runs/attempt/attempt.ts";
import { loadHistory } from "#engine/runs/attempt/history.ts";
import { buildInstructions, buildPreface } from "#engine/runs/attempt/instructions.ts";
import type { PreparedAttempt } from "#engine/runs/attempt/prepare.ts";
import { prepareAttempt } from "#engine/runs/attempt/prepare.ts";
import type { Session } from "#engine/runs/attempt/session.ts";
import { finishAfterOutage } from "#engine/runs/finish.ts";
import type { RunDriver } from "#engine/runs/lifecycle.ts";
import { releaseClaim } from "#engine/runs/queue/claim.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { runUrl } from "#engine/runs/view.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import { mask } from "#platform/record/mask.ts";
import { followEvents } from "#platform/record/read.ts";
import type { Frame, Notice } from "./protocol.ts";
import { RemoteHost } from "./remote-host.ts";

const JOIN_WITHIN_MS = 60_000;

/** Joins a terminal to its run. Resolves when there is nothing more to send to the terminal. */
type JoinTerminal = (pid: number, send: (frame: Frame) => void, gone: AbortSignal) => Promise<void>;

/** The runs on this node that are waiting for a terminal to join, keyed by the ticket's hash. */
export const pendingJoins: Map<string, JoinTerminal> = new Map();

/** The terminals that have joined, keyed by the session that each one hosts. */
export const terminals: WeakMap<Session, RemoteHost> = new WeakMap();

const TERMINAL_LOST =
  "The server restarted, or lost its database, while a terminal had this run. Attach again to go on.";

/** Drives a run whose conversation is in a person's terminal. It cannot be resumed, so it gets only one attempt. */
export const driveAttached: RunDriver = async (services, row, shutdown) => {
  const end = await runAttempt(services, row, { shutdown }, async (attempt) =>
    row.attempt > 1 ? attempt.end({ status: "stopped", error: TERMINAL_LOST }) : start(services, attempt, row),
  );
  if (typeof end !== "string") return finishAfterOutage(services, row, end);
  await releaseClaim(services, row);
  return false;
};

async function start(services: Services, attempt: Attempt, row: RunRow): Promise<void> {
  const prepared = await prepareAttempt(services, attempt, row);
  const { context, dialogue } = prepared;
  dialogue.startWithoutRequest(async (request) => {
    await services.db.run.update({ where: { id: row.id }, data: { request } });
    return buildPreface(context, request);
  });
  const [{ entries, backgrounds }, instructions] = await Promise.all([
    loadHistory(services, attempt, row, HARNESS[row.harness]),
    buildInstructions(context, prepared.gate),
  ]);
  await dialogue.open({ entries, instructions }, (spec) =>
    awaitTerminal(prepared, row.ticket ?? "", spec, backgrounds),
  );
}

function noticeOf(services: Services, event: RunEvent, url: string): Notice | undefined {
  if (event.type === "approval_requested") {
    const how = event.escalated
      ? `A second person can answer at ${url}, or`
      : `Answer at ${url}, or in another terminal`;
    const where = `${how} with: ${programNameForUsers(services)} approvals approve ${event.approval}`;
    return { text: `This ${event.kind ?? "call"} waits for approval. ${event.reason}\n${where}`, waiting: true };
  }
  if (event.type === "approval_decided")
    return { text: event.by ? `The call was ${event.status} by ${event.by}.` : "The call's approval expired." };
  if (event.type === "mode_changed") return { text: `${event.by} set the mode to ${event.mode}.` };
  return undefined;
}

/** Sends approval and mode notices to the terminal, until the run ends or this node releases it. */
async function sendNotices(services: Services, attempt: Attempt, send: (frame: Frame) => void): Promise<void> {
  const { run, closed } = attempt;
  const released = new AbortController();
  closed.then((ending) => typeof ending === "string" && released.abort());
  function sendNotice(event: RunEvent): void {
    const notice = noticeOf(services, event, runUrl(services, run.id));
    if (notice) send({ notice });
  }
  await followEvents(services, run.id, sendNotice, {
    types: ["approval_requested", "approval_decided", "mode_changed"],
    signal: released.signal,
  }).catch(attempt.abandon);
}

/** Waits for a terminal to join, and returns a conversation that is hosted by that terminal over an HTTP stream. */
function awaitTerminal(
  prepared: PreparedAttempt,
  ticket: string,
  spec: ConversationSpec,
  backgrounds: string[],
): Promise<Conversation> {
  const { context } = prepared;
  const { run, attempt } = context;
  const settings = resolveUnder(context.layers, run.harness);
  const joined = Promise.withResolvers<Conversation>();
  const timer = setTimeout(() => attempt.fail("The terminal never joined this run."), JOIN_WITHIN_MS);
  function withdraw(): void {
    clearTimeout(timer);
    pendingJoins.delete(ticket);
  }

  pendingJoins.set(ticket, (pid, send, gone) => {
    withdraw();
    const host = new RemoteHost(prepared, spec);
    terminals.set(prepared.dialogue.session, host);
    if (gone.aborted) host.leave();
    gone.addEventListener("abort", () => host.leave());
    send({
      open: {
        harness: run.harness,
        spec: { ...spec, instructions: mask(spec.instructions) },
        // The other settings apply only to hosts that run on the server.
        settings: Object.fromEntries(Object.entries(settings).filter(([key]) => key.startsWith("compaction."))),
        backgrounds,
        thread: run.threadId,
        url: runUrl(context, run.id),
      },
    });
    joined.resolve({
      facts: { pid, conversation: "terminal" },
      send: async (message) =>
        send({
          send: host.trackOutgoing({
            ...message,
            text: mask(message.text),
            background: message.background && mask(message.background),
          }),
        }),
      close: async () => {},
    });
    return sendNotices(context, attempt, send);
  });
  attempt.onClose(() => {
    withdraw();
    joined.reject(attempt.signal.reason);
  });
  return joined.promise;
}
