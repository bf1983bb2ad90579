import type { Mode } from "#core/constants.ts";
import { type CallRef, callKey, type NewEvent } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import { toStorableText } from "#core/input.ts";
import { serialByKey } from "#core/serial.ts";
import type { ToolResult } from "#core/tool.ts";
import type { Attempt } from "#engine/runs/attempt/attempt.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { storeSeenImages } from "#engine/runs/shown.ts";
import { onlyReads } from "#engine/tools/kinds.ts";
import type { Tool, ToolContext } from "#engine/tools/tool.ts";
import type { Rule } from "#platform/config/blocks/permission.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { mask } from "#platform/record/mask.ts";
import { WITHHELD, withPrivateFields } from "#platform/record/private.ts";
import { holdCall, isAllowedForThread } from "./approvals/hold.ts";
import { explainDenial, waitForApproval } from "./approvals/wait.ts";
import { commandGlobs, decide, explainRefusal, modeApproves } from "./decide.ts";
import { expandGlobs } from "./expand-globs.ts";
import { HOST_RULE, withHostQuestion } from "./host-question.ts";
import { type OtherRepoPolicy, type RunPolicy, refuse, type ToolCall, type Verdict } from "./policy.ts";
import { isReadOnlyCommand } from "./read-only.ts";
import { RepeatCounter } from "./repeats.ts";

const ESCALATED_MEANWHILE = "That rule is newer than this call's approval. Make the call again to ask a second person.";

export interface GatedCall extends ToolCall, CallRef {
  within?: CallRef;
}

/** The gate for one run. It decides and records every tool call before running it. */
export class RunGate {
  /** Every tool that the run may call. */
  readonly tools: readonly Tool[];
  private readonly context: RunContext;
  private readonly attempt: Attempt;
  private readonly toolsByName: Map<string, Tool>;
  private readonly repoRules: readonly Rule[];
  private readonly otherRepos = new Map<string, OtherRepoPolicy>();
  private readonly seen = new Set<string>();
  private readonly repeats = new RepeatCounter();
  private readonly enqueue = serialByKey();

  constructor(context: RunContext, tools: readonly Tool[], repoRules: readonly Rule[]) {
    this.context = context;
    this.attempt = context.attempt;
    this.tools = tools;
    this.toolsByName = new Map(tools.map((tool) => [tool.name, tool]));
    this.repoRules = repoRules;
  }

  /** Applies another repo's rules from now on. Call this before its files can be reached. */
  addRepo(repo: OtherRepoPolicy): void {
    this.otherRepos.set(repo.path, repo);
  }

  pass(call: GatedCall): Promise<ToolResult> {
    if (!this.isNew(call))
      return Promise.resolve({ output: `Call ${call.callId} was already made, and is not run twice.`, isError: true });
    if (this.attempt.signal.aborted) return Promise.reject(this.attempt.signal.reason);
    // Each conversation has its own queue, so that a subagent does not wait behind its parent's command.
    const conversation = call.within ? callKey(call.within) : "";
    const tool = this.toolsByName.get(call.tool);
    const queue = tool?.workspace || tool?.ordered ? `workspace ${conversation}` : callKey(call);
    const result = this.enqueue(queue, () => this.judge(call), { shared: onlyReads(call.tool) });
    this.attempt.waitFor(result);
    return result;
  }

  /** Records a call that was rejected before the gate could judge it, such as one with invalid input. */
  async reject(call: GatedCall, reason: string): Promise<void> {
    if (!this.isNew(call)) return;
    const { step, callId, tool } = call;
    const rule = "invalid-call";
    // A harness's error message can quote the input, which may be private.
    const refused = this.hideIfPrivate(
      call,
      { type: "tool_refused", step, callId, tool, rule, reason },
      { reason: WITHHELD },
    );
    await this.attempt.record(this.callEvent(call, refuse(rule, reason)), refused);
  }

  /**
   * Waits for the decision on a held call, and runs the call if it is approved. A resumed run continues its held calls
   * here.
   */
  async release(call: GatedCall, approval: Approval): Promise<ToolResult> {
    // `accept-edits` also approves a shell command that was held only because of the files that it writes.
    const answersAsk = (mode: Mode): boolean =>
      modeApproves(mode, call) ||
      (mode === "accept-edits" &&
        decide(call, this.toolsByName.get(call.tool), { ...this.policy(0), mode }).rule === "mode:accept-edits");
    const isApprovedBy = {
      call: approval.escalated ? (mode: Mode): boolean => mode === "bypass" : answersAsk,
      plan: (mode: Mode): boolean => mode !== "plan",
      question: (): boolean => false,
    }[approval.rule === HOST_RULE ? "question" : approval.kind];
    const decided = await waitForApproval(this.context, call, isApprovedBy, approval);
    const denial = explainDenial(decided);
    if (denial)
      return this.refuse(
        call,
        "approval",
        this.attempt.toolsOff ? `This call never ran. ${this.attempt.toolsOff}` : denial,
      );
    // This only passes the answer on, so a restart may safely repeat it.
    if (approval.kind !== "call") return this.perform(call, decided);
    // Decide again: the rules may have tightened during the wait, and an approval never overrides a deny.
    const verdict = await this.decide(call);
    if (verdict.decision === "refuse") return this.refuse(call, verdict.rule, verdict.reason);
    if (verdict.decision === "escalate" && !approval.escalated)
      return this.refuse(call, verdict.rule, `${verdict.reason} ${ESCALATED_MEANWHILE}`);
    if (verdict.rule === HOST_RULE && approval.rule !== HOST_RULE)
      return this.refuse(call, HOST_RULE, verdict.reason ?? "");
    // If the attempt was parked just as the answer came, the next one must find the call still held, and run it.
    this.attempt.signal.throwIfAborted();
    await this.attempt.record({ type: "call_released", step: call.step, callId: call.callId });
    return this.perform(call);
  }

  /** Runs again a call that an earlier attempt allowed, and that does nothing but wait. */
  resume(call: GatedCall): Promise<ToolResult> {
    return this.perform(call);
  }

  /**
   * Returns whether this path may be read without approval. Tools use it for files that they reach by a link or a
   * search.
   */
  mayRead(path: string): boolean {
    return decide({ tool: "read", input: { path } }, { needs: "read" }, this.policy(0)).decision === "allow";
  }

  /** Returns whether `edit` or `write` may change this path without approval. */
  mayChange(tool: "edit" | "write", path: string): boolean {
    return decide({ tool, input: { path } }, { needs: "write" }, this.policy(0)).decision === "allow";
  }

  private isNew(call: CallRef): boolean {
    return this.seen.size < this.seen.add(callKey(call)).size;
  }

  private policy(repeats: number): RunPolicy {
    const { run, attempt, config } = this.context;
    const rules = config.current.permission;
    return {
      identity: run.preset.identity,
      branch: run.branch,
      mode: attempt.mode,
      rules,
      repoRules: this.repoRules,
      otherRepos: [...this.otherRepos.values()],
      repeats,
    };
  }

  private async decide(call: GatedCall): Promise<Verdict> {
    if (this.attempt.toolsOff) return refuse("stopping", this.attempt.toolsOff);
    const tool = this.toolsByName.get(call.tool);
    const repeats = this.repeats.countBefore(call);
    const verdict = decide(call, tool, this.policy(repeats));
    if (tool?.asks && verdict.decision !== "refuse")
      return tool.asks(this.context, call.input).then(
        (asked): Verdict => ({ ...asked, decision: "ask", rule: `wait:${asked.kind}`, about: [] }),
        (error) => refuse("invalid-call", toAppError(error).message),
      );
    if (tool?.unlistedHost && verdict.decision !== "refuse")
      return withHostQuestion(verdict, await tool.unlistedHost(this.context, call.input));
    const patterns = verdict.decision === "refuse" ? [] : commandGlobs(call);
    if (patterns.length === 0) return verdict;
    const globs = await expandGlobs(this.context, patterns).catch((error) => toAppError(error));
    this.attempt.signal.throwIfAborted();
    if (globs instanceof Error)
      return refuse("shell:glob", `The command's globs could not be checked: ${globs.message}`);
    return decide(call, tool, { ...this.policy(repeats), globs });
  }

  private async judge(call: GatedCall): Promise<ToolResult> {
    const { context, attempt } = this;
    if (attempt.signal.aborted) {
      // Record the call, or it would be missing from the run's page and from the model's next turn.
      const reason = "This call never ran: it was still waiting its turn when the run was stopped or restarted.";
      await this.refuse(call, "stopping", reason, this.callEvent(call, refuse("stopping", reason)));
    }
    attempt.signal.throwIfAborted();
    let verdict = await this.decide(call);
    if (verdict.decision === "ask" && !verdict.kind) {
      const { about } = verdict;
      if (await retryOutage(context, () => isAllowedForThread(context.db, context.run.threadId, about)))
        verdict = { decision: "allow", rule: "approval:thread" };
    }

    const called = this.callEvent(call, verdict);
    if (verdict.decision === "refuse") return this.refuse(call, verdict.rule, verdict.reason, called);
    await attempt.record(called);
    if (verdict.decision === "allow") return this.perform(call);
    return this.release(call, await holdCall(context, { ...call, input: called.input }, verdict));
  }

  private callEvent(call: GatedCall, { decision, rule }: Verdict): NewEvent<"tool_call"> {
    const { step, callId, tool, input, within } = call;
    const event: NewEvent<"tool_call"> = { type: "tool_call", step, callId, tool, input, within, decision, rule };
    if (this.toolsByName.get(tool)?.remote || isReadOnlyCommand(call)) event.changesNoFiles = true;
    return this.hideIfPrivate(call, event, { input: {} });
  }

  private hideIfPrivate<Event extends NewEvent>({ tool }: ToolCall, event: Event, publicFields: Partial<Event>): Event {
    return this.toolsByName.get(tool)?.private ? withPrivateFields(event, publicFields) : event;
  }

  private async refuse(call: GatedCall, rule: string, cause: string, ...before: NewEvent[]): Promise<ToolResult> {
    const { step, callId, tool } = call;
    const reason = explainRefusal(call, cause);
    await this.attempt.record(...before, { type: "tool_refused", step, callId, tool, rule, reason });
    return { output: reason, isError: true };
  }

  private async perform(call: GatedCall, approval?: Approval): Promise<ToolResult> {
    const { step, callId, tool: name, input } = call;
    const { attempt } = this.context;
    const tool = this.toolsByName.get(name);
    if (!tool) return this.refuse(call, "unknown-tool", `There is no tool named ${name}.`);
    const startedAt = performance.now();
    const refusals: NewEvent[] = [];
    const context: ToolContext = {
      ...this.context,
      gate: this,
      call: { step, callId },
      approval,
      signal: attempt.signal,
      onRefused: (refusal) => refusals.push({ type: "tool_refused", step, callId, tool: name, ...refusal }),
    };
    const result = await attempt.activity.whileRunning(call, tool.run(context, input)).catch((error): ToolResult => {
      attempt.signal.throwIfAborted();
      return { output: toAppError(error).message, isError: true };
    });
    // A call that is cut short by the end of the run gets no result here. It is later recorded as interrupted.
    attempt.signal.throwIfAborted();

    // The model gets the same masked output as the record, so it cannot repeat a secret or write one into a
    // checkpointed file.
    const output = mask(toStorableText(result.output));
    const { isError = false, images = [] } = result;
    const seen = images.length > 0 && !tool.private && (await storeSeenImages(this.context, images));
    const details = seen ? { ...result.details, files: seen } : result.details;
    this.repeats.record(call, output);
    const ms = Math.round(performance.now() - startedAt);
    const event: NewEvent<"tool_result"> = {
      type: "tool_result",
      step,
      callId,
      tool: name,
      output,
      isError,
      details,
      ms,
    };
    // This is not awaited. Whatever the harness does next is recorded first, and so waits for this write too.
    attempt.record(...refusals, this.hideIfPrivate(call, event, { output: WITHHELD }));
    return { ...result, output };
  }
}
