import { setTimeout as sleep } from "node:timers/promises";
import { DeferredMap } from "#core/deferred-map.ts";
import { messageOf } from "#core/errors.ts";
import { type CallRef, callKey, type HostFacts } from "#core/events.ts";
import { newSecret } from "#core/ids.ts";
import { formatRunToken } from "#core/run-token.ts";
import type { ToolResult } from "#core/tool.ts";
import type { GatedCall, RunGate } from "#engine/gate/run-gate.ts";
import type { Conversation, ConversationSpec, HarnessEvent, UserMessage } from "#engine/harness/contract.ts";
import { HARNESS } from "#engine/harness/harnesses.ts";
import type { RelayedCall } from "#engine/harness/relay.ts";
import { subagentTool } from "#engine/harness/subagents.ts";
import { subagentMayUse } from "#engine/tools/kinds.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import type { RunContext } from "../hooks.ts";
import { toSubagentInstructions } from "./instructions.ts";
import { NestedGuides } from "./nested-guides.ts";
import { Reply } from "./reply.ts";

/** After this long, a call goes ahead even though the harness has not reported its step. */
const MAX_REPORT_LAG_MS = 30_000;
/** Each open call holds one of the connections that all of a host's runs share. */
const MAX_OPEN_CALLS = 64;

/** What a conversation starts with. */
export type Opening = Pick<ConversationSpec, "history" | "instructions" | "entries">;

/** Opens the conversation wherever its harness runs. */
export type Connect = (spec: ConversationSpec, onEvent: (event: HarnessEvent) => void) => Promise<Conversation>;

interface SessionOptions {
  /** The tools that this session may call. */
  tools: readonly Tool[];
  /** For a subagent: the call that started it. */
  within?: CallRef;
  /** Gets each event after the session has dealt with it. */
  onEvent(event: HarnessEvent): void;
  onError(error: unknown): void;
}

/**
 * One conversation with a harness, and the token that the harness uses for its model calls and tool calls. A run has
 * one session of its own, and one more for each subagent that the server starts.
 */
export class Session {
  readonly context: RunContext;
  readonly reply: Reply = new Reply();
  private readonly token: string;
  private readonly gate: RunGate;
  private readonly options: SessionOptions;
  private readonly conversation = Promise.withResolvers<Conversation>();
  private sending: Promise<unknown> = this.conversation.promise;
  /** The ids of messages that were sent, and that the model has not seen yet. */
  private readonly unseen = new Set<string>();
  private readonly reportedSteps = new DeferredMap<void>();
  /** Keyed by the harness's own subagent, which has a history of its own, or by undefined for the conversation itself. */
  private readonly guides = new Map<string | undefined, NestedGuides>();
  private awaitedReport?: Promise<unknown>;
  private openCalls = 0;
  private isClosed = false;

  constructor(context: RunContext, gate: RunGate, options: SessionOptions) {
    this.context = context;
    this.gate = gate;
    this.options = options;
    this.token = formatRunToken(context.run.id, context.attempt.number, newSecret());
  }

  get hasUnseenMessages(): boolean {
    return this.unseen.size > 0;
  }

  /** Makes the token valid and opens the conversation. Both end when `signal` aborts. */
  async open(opening: Opening, signal: AbortSignal, connect: Connect = this.connectToHost): Promise<HostFacts> {
    const { run, workspace, sessions, config } = this.context;
    signal.throwIfAborted();
    sessions.set(this.token, this);
    const tools = this.options.tools
      .filter((tool) => !tool.workspace && !tool.native && !tool.unlisted)
      .map(({ name, description, parameters }) => ({ name, description, parameters }));
    const { model, effort } = run;
    const spec = {
      ...opening,
      subagentInstructions: toSubagentInstructions(run, opening.instructions),
      maxCommandMinutes: config.current.sandbox.maxCommandMinutes,
      bearer: this.token,
      model: model.card,
      effort,
      workspace: workspace !== undefined,
      tools,
    };
    const connecting = connect(spec, this.receive);
    signal.addEventListener("abort", () => {
      this.revoke();
      // Nothing waits for this, because the host may be hung. Without its token the conversation can do nothing.
      connecting.then((conversation) => conversation.close()).catch(() => {});
    });
    const conversation = await connecting;
    signal.throwIfAborted();
    this.conversation.resolve(conversation);
    return conversation.facts;
  }

  /** Refuses the token, and ignores the harness from now on. */
  revoke(): void {
    this.isClosed = true;
    this.context.sessions.delete(this.token);
  }

  private readonly connectToHost: Connect = (spec, onEvent) => {
    const { hosts, run, layers, attempt } = this.context;
    const settings = resolveUnder(layers, run.harness);
    return hosts.open({ harness: run.harness, settings, suspicion: attempt.suspicion }, spec, onEvent);
  };

  /** Queues a message. Messages go out in order once the conversation is open, and each is built just before it goes. */
  send(id: string, build: () => Promise<UserMessage>): void {
    this.unseen.add(id);
    this.sending = this.sending
      .then(async () => (await this.conversation.promise).send(await build()))
      .catch(this.options.onError);
  }

  /** Passes one of the harness's tool calls through the gate, and returns the result for the model. */
  async callTool(call: RelayedCall): Promise<ToolResult> {
    this.openCalls++;
    try {
      const result = await this.passToGate(call, this.openCalls > MAX_OPEN_CALLS);
      // A message that came during the call must be part of the very next model request.
      await this.sending;
      const { details: _, ...shown } = result;
      return shown;
    } finally {
      this.openCalls--;
    }
  }

  private async passToGate({ subagent, ...relayed }: RelayedCall, isOverLimit: boolean): Promise<ToolResult> {
    const { run, attempt } = this.context;
    const harness = HARNESS[run.harness];
    if (!subagent) {
      await this.waitForReport(relayed.step);
      this.reply.addCall(relayed.step);
    }
    const within = subagent ? await attempt.subagents.parents.at(subagent).promise : this.options.within;
    const { call, problem } = this.translate({ ...relayed, within });
    const isForbidden =
      subagent && within
        ? !subagentMayUse(attempt.subagents.agents.get(callKey(within)), call.tool)
        : within && !this.options.tools.some(({ name }) => name === call.tool);
    const refusal =
      problem ??
      (isForbidden ? `A subagent may not use ${call.tool}.` : undefined) ??
      (isOverLimit
        ? `At most ${MAX_OPEN_CALLS} calls may be open at once. Make this one again when they are done.`
        : undefined);
    if (refusal) {
      await this.gate.reject(call, refusal);
      return { output: refusal, isError: true };
    }
    const results = [this.gate.pass(call)];
    // The harness runs its own subagents, so it needs only to hear that one may start.
    if (call.tool === subagentTool.name)
      results.push(attempt.subagents.allowed.at(callKey(call)).promise.then(() => ({ output: "" })));
    const guides = this.guides.get(subagent) ?? new NestedGuides(this.context, this.gate);
    this.guides.set(subagent, guides);
    const [result, found] = await Promise.all([Promise.race(results), guides.find(call)]);
    const shown = harness.formatResult?.(result) ?? result;
    return { ...shown, output: shown.output + (await guides.take(found)) };
  }

  /** Returns the call with the record's tool name and input, or unchanged with the reason if its input is not valid. */
  private translate(call: GatedCall): { call: GatedCall; problem?: string } {
    try {
      const named = { ...call, ...HARNESS[this.context.run.harness].toCall(call) };
      const forwarded = this.options.tools.find(({ name }) => name === named.tool)?.forward?.(named.input);
      return { call: { ...named, ...forwarded } };
    } catch (error) {
      return { call, problem: messageOf(error) };
    }
  }

  /**
   * A harness reports its steps separately from making its calls, and the reports can be late. If a call were recorded
   * before the message that led to it, a resume would send that message again, and the model would do the work twice.
   * Later calls wait for the same report, so that they keep their order.
   */
  private waitForReport(step: string): Promise<unknown> | undefined {
    if (this.hasUnseenMessages) {
      const timeout = sleep(MAX_REPORT_LAG_MS, undefined, { signal: this.context.attempt.signal });
      this.awaitedReport = Promise.race([this.reportedSteps.at(step).promise, timeout]);
    }
    return this.awaitedReport;
  }

  /** Handles what every conversation has in common, and then passes the event on. */
  readonly receive = (event: HarnessEvent): void => {
    if (this.isClosed) return;
    const { attempt } = this.context;
    const within = ("within" in event ? event.within : undefined) ?? this.options.within;
    switch (event.type) {
      case "delivered":
        this.unseen.delete(event.id);
        this.reply.read(event);
        break;
      case "step":
        this.reportedSteps.at(event.step).resolve();
        break;
      case "text":
      case "text_cut":
      case "thinking":
        this.reply.read(event);
        attempt.record({ ...event, within });
        break;
      case "call_failed": {
        const { step, callId, tool, input, reason } = event;
        if (!event.within) this.reply.addCall(step);
        attempt.waitFor(this.gate.reject(this.translate({ step, callId, tool, input, within }).call, reason));
        break;
      }
      case "compaction":
        // A summary may have dropped the guides, so each is given again.
        this.guides.clear();
        break;
      case "subagent_started":
        attempt.subagents.parents.at(event.conversation).resolve({ step: event.step, callId: event.callId });
        break;
      case "subagent_ended":
        attempt.subagents.results.at(callKey(event)).resolve({ output: event.output, isError: event.isError });
        break;
      case "broken":
        attempt.fail(event.error);
        break;
    }
    this.options.onEvent(event);
  };
}
