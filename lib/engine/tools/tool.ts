import { z } from "zod";
import type { Identity } from "#core/constants.ts";
import type { CallRef } from "#core/events.ts";
import { parseInput } from "#core/input.ts";
import type { ToolResult, ToolSpec } from "#core/tool.ts";
import type { WaitKind } from "#core/waiting.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import type { SandboxRefusal } from "#machine/egress/policy.ts";
import type { Approval } from "#platform/db/generated/client.ts";

export interface ToolContext extends RunContext {
  gate: RunGate;
  call: CallRef;
  /** What a person decided, if the call waited for one. */
  approval?: Approval;
  /** Aborts when the call must stop. */
  signal: AbortSignal;
  /** Records on this call that something which it tried was refused. */
  onRefused(refusal: SandboxRefusal): void;
}

export interface Tool extends ToolSpec {
  /** The weakest identity that may call it. */
  needs: Identity;
  /**
   * A file or shell tool. Each harness offers these under its own names and schemas. A conversation's calls to them run
   * in order, and only those that read run side by side.
   */
  workspace?: boolean;
  /** Another tool that uses the sandbox. Its calls take their turn among those of the file and shell tools. */
  ordered?: boolean;
  /** The harness offers this tool and does its work itself, once the gate has allowed the call. */
  native?: boolean;
  /** A server outside the sandbox does the work, so no call changes the workspace's files. */
  remote?: boolean;
  /** Only the requester may read its input and output in the record. */
  private?: boolean;
  /** The model is not told of this tool. It reaches it through another tool's `forward`. */
  unlisted?: boolean;
  /** Returns the call that a call of this tool stands for. The gate decides, records and runs that one in its place. */
  forward?(input: unknown): { tool: string; input: unknown };
  /**
   * For a tool whose purpose is to ask a person. The gate holds each call, and runs it only with their answer. An
   * AppError that this throws refuses the call.
   */
  asks?(context: RunContext, input: unknown): Promise<{ kind: WaitKind; reason: string }>;
  /** Returns the host that a call would reach, if that needs a person's approval. No mode gives it for them. */
  unlistedHost?(context: RunContext, input: unknown): Promise<string | undefined>;
  /** An AppError that this throws goes to the model as an error result. */
  run(context: ToolContext, input: unknown): Promise<ToolResult>;
}

interface Definition<Input extends z.ZodType> extends Omit<Tool, "parameters" | "run"> {
  input: Input;
  run(context: ToolContext, input: z.output<Input>): Promise<ToolResult>;
}

export function parametersOf(input: z.ZodType): Tool["parameters"] {
  const { $schema: _, ...parameters } = z.toJSONSchema(input, { io: "input" });
  return parameters;
}

export function tool<Input extends z.ZodType>({ input, run, ...rest }: Definition<Input>): Tool {
  return {
    ...rest,
    parameters: parametersOf(input),
    run: async (context, given) => run(context, parseInput(input, given)),
  };
}
