import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import { keptTokens } from "#engine/harness/compaction.ts";
import type { Conversation, ConversationSpec, HarnessEvent, HarnessSettings } from "#engine/harness/contract.ts";
import type { Layer } from "#platform/config/layers.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import type { Dialogue } from "./dialogue.ts";
import type { Attempt } from "./live.ts";

declare module "#core/live-run.ts" {
  interface LiveRun {
    /** Opens one more conversation on this run's host, with no history. */
    openAside(
      own: Pick<ConversationSpec, "bearer" | "history" | "instructions" | "tools">,
      onEvent: (event: HarnessEvent) => void,
    ): Promise<Conversation>;
  }
}

declare module "#core/services.ts" {
  interface Services {
    /** For a run with a ticket: resolves once its terminal has joined and been given the conversation. */
    awaitTerminal(
      attempt: Attempt,
      dialogue: Dialogue,
      spec: ConversationSpec,
      settings: HarnessSettings,
    ): Promise<Conversation>;
  }
}

interface Prepared extends Pick<ConversationSpec, "instructions" | "entries"> {
  tools: readonly Tool[];
  layers: readonly Layer[];
  suspicion: number;
}

/** Brings the run's bearer to life, and sets its conversation going on a host. */
export async function openConversation(
  { db, hosts, live, awaitTerminal }: Services,
  attempt: Attempt,
  dialogue: Dialogue,
  { tools, layers, instructions, entries, suspicion }: Prepared,
): Promise<void> {
  const { row, run, bearer } = attempt;
  const spec: ConversationSpec = {
    bearer,
    history: row.history,
    model: run.model.card,
    effort: run.effort,
    instructions,
    workspace: !!run.workspace,
    tools: tools
      .filter((tool) => !tool.workspace && !tool.native)
      .map(({ name, description, parameters }) => ({ name, description, parameters })),
    entries,
  };
  const place = { harness: run.harness, settings: resolveUnder(layers, run.harness), suspicion };
  dialogue.keptTokens = keptTokens(run.harness, place.settings, run.model);
  run.openAside = (own, onEvent) => hosts.open(place, { ...spec, ...own, entries: [] }, onEvent);

  live.set(bearer, run);
  const conversation = await (row.ticket
    ? awaitTerminal(attempt, dialogue, spec, place.settings)
    : hosts.open(place, spec, dialogue.receive));
  // The run's end does not wait for a host, which may be hung. With its bearer dead, the conversation can do nothing.
  run.onClose(() => void conversation.close());
  run.signal.throwIfAborted();

  const { facts } = conversation;
  run.record({ type: "started", attempt: run.attempt, facts });
  dialogue.begin(conversation);
  await db.run.updateMany({ where: { id: run.id, attempt: run.attempt }, data: { facts: { ...facts } } });
}
