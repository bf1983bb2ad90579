import { type CallRef, callKey, type NewEvent } from "#core/events.ts";
import { toFault } from "#core/http.ts";
import { storable } from "#core/input.ts";
import type { LiveRun } from "#core/live-run.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import type { Tool, ToolResult } from "#core/tool.ts";
import type { Approval } from "#db/generated/client.ts";
import { awaitAnswer, holdCall } from "./approvals/hold.ts";
import { decide } from "./decide.ts";
import { refuse, type ToolCall, type Verdict } from "./policy.ts";

export interface GatedCall extends ToolCall, CallRef {
  within?: CallRef;
}

declare module "#core/live-run.ts" {
  interface LiveRun {
    gate: RunGate;
  }
}

/** One run's gate: every call is decided, recorded, and only then run. */
export class RunGate {
  private readonly services: Services;
  private readonly run: LiveRun;
  private readonly tools: Map<string, Tool>;
  private readonly seen = new Set<string>();
  private readonly inTurn = serialByKey();

  constructor(services: Services, run: LiveRun, tools: readonly Tool[]) {
    this.services = services;
    this.run = run;
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
  }

  pass(call: GatedCall): Promise<ToolResult> {
    if (!this.isNew(call))
      return Promise.resolve({ output: `Call ${call.callId} was already made, and is not run twice.`, isError: true });
    const queue = this.tools.get(call.tool)?.workspace ? "workspace" : callKey(call);
    const result = this.inTurn(queue, () => this.judge(call));
    this.run.waitFor(result);
    return result;
  }

  /** Records a call that could not be put to the gate, such as one with bad input. */
  async reject(call: GatedCall, reason: string): Promise<void> {
    if (!this.isNew(call)) return;
    const verdict = refuse("invalid-call", reason);
    await this.refuse(call, verdict.rule, reason, called(call, verdict));
  }

  /** Waits for a held call's answer, and runs it if that is yes. A resumed run picks its held calls up here. */
  async release(call: GatedCall, approval: Approval): Promise<ToolResult> {
    const refusal = (await awaitAnswer(this.services, approval, this.run.signal)) ?? this.run.toolsOff;
    if (refusal) return this.refuse(call, "approval", refusal);
    await this.run.record({ type: "call_released", step: call.step, callId: call.callId });
    return this.perform(call);
  }

  private isNew(call: CallRef): boolean {
    return this.seen.size < this.seen.add(callKey(call)).size;
  }

  private async judge(call: GatedCall): Promise<ToolResult> {
    const { run } = this;
    run.signal.throwIfAborted();
    const policy = { identity: run.preset.identity, branch: run.branch, mode: run.mode };
    const verdict = run.toolsOff ? refuse("stopping", run.toolsOff) : decide(call, this.tools.get(call.tool), policy);
    if (verdict.decision === "refuse") return this.refuse(call, verdict.rule, verdict.reason, called(call, verdict));
    await run.record(called(call, verdict));
    return verdict.decision === "allow"
      ? this.perform(call)
      : this.release(call, await holdCall(this.services, run, call, verdict));
  }

  private async refuse(
    { step, callId, tool }: GatedCall,
    rule: string,
    reason: string,
    ...before: NewEvent[]
  ): Promise<ToolResult> {
    await this.run.record(...before, { type: "tool_refused", step, callId, tool, rule, reason });
    return { output: reason, isError: true };
  }

  private async perform({ step, callId, tool: name, input }: GatedCall): Promise<ToolResult> {
    const { run } = this;
    const tool = this.tools.get(name);
    if (!tool)
      return this.refuse({ step, callId, tool: name, input }, "unknown-tool", `There is no tool named ${name}.`);
    const began = performance.now();
    const refusals: NewEvent[] = [];
    if (tool.workspace && run.workspace) {
      run.workspace.onRefused = (refusal) =>
        refusals.push({ type: "tool_refused", step, callId, tool: name, ...refusal });
    }

    const context = { ...this.services, run, call: { step, callId }, signal: run.signal };
    const result = await tool.run(context, input).catch((error): ToolResult => {
      run.signal.throwIfAborted();
      return { output: toFault(error).message, isError: true };
    });
    // A call that the run's end cut short is left open, and is recorded as interrupted with the rest.
    run.signal.throwIfAborted();

    const output = storable(result.output);
    const { isError = false, details } = result;
    await run.record(...refusals, {
      type: "tool_result",
      step,
      callId,
      tool: name,
      output,
      isError,
      details,
      ms: Math.round(performance.now() - began),
    });
    return { ...result, output };
  }
}

function called({ step, callId, tool, input, within }: GatedCall, { decision, rule }: Verdict): NewEvent {
  return { type: "tool_call", step, callId, tool, input, within, decision, rule };
}
