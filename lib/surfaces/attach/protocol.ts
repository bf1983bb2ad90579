// The messages between the server and an attached terminal. A terminal is untrusted, so all its input has a schema.
import { z } from "zod";
import { HARNESSES, type HarnessName } from "#core/constants.ts";
import type { ConversationSpec, HarnessSettings, UserMessage } from "#engine/harness/contract.ts";
import { requestSchema, runId } from "#engine/runs/request.ts";

export const HEARTBEAT_MS = 10_000;

const name = z.string().min(1).max(500);
const long = z.string().max(2_000_000);
const short = z.string().transform((text) => text.slice(0, 4000));
const call = { step: name, callId: name };
const within = z.strictObject(call).optional();
const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

/**
 * The events that a terminal may report. Only the server records transcript entries, calls, results, costs, approvals
 * and the run's end.
 */
const hostEvent = z.discriminatedUnion("type", [
  event("delta", { step: name, kind: z.enum(["text", "thinking"]), text: long }),
  event("text", { step: name, text: long, within }),
  event("thinking", { step: name, text: long, within }),
  event("text_cut", { step: name, within }),
  event("delivered", { id: name }),
  event("step", { step: name }),
  event("call_failed", { ...call, tool: name, input: z.unknown().default({}), reason: short, within }),
  event("subagent_started", { ...call, conversation: name }),
  event("subagent_ended", { ...call, output: long, isError: z.boolean() }),
  event("compaction", { summary: long }),
  event("retry", { attempt: z.int32(), delayMs: z.number().nonnegative(), error: short }),
  event("note", { text: short }),
  event("idle", { error: short.optional() }),
  event("broken", { error: short }),
]);

export const reportsSchema = z.array(hostEvent).max(1000);
export type Report = z.output<typeof hostEvent>;

export const beginSchema = requestSchema.pick({ agent: true, model: true, effort: true, mode: true }).extend({
  target: runId,
  harness: z.enum(HARNESSES).optional(),
  version: name,
});

export const joinSchema = z.strictObject({ pid: z.int32().nonnegative() });

export const typedMessageSchema = requestSchema.pick({ text: true, attachments: true }).extend({
  shownAs: z
    .string()
    .regex(/^\w{1,100}$/)
    .optional(),
});
export type TypedMessage = z.input<typeof typedMessageSchema>;

export const typedCommandSchema = z.strictObject({ command: requestSchema.shape.text });

export interface CommandResult {
  output: string;
  exitCode: number;
}

export interface Opening {
  harness: HarnessName;
  spec: ConversationSpec;
  settings: HarnessSettings;
  /** The backgrounds of the messages in the history. */
  backgrounds: string[];
  thread: string;
  url: string;
}

/** A message for the user that is not part of the conversation. `waiting` is true if the user needs to act. */
export interface Notice {
  text: string;
  waiting?: boolean;
}

/** One line of the stream that a terminal keeps open. The run ends when the stream does. */
export type Frame = { open: Opening } | { send: UserMessage } | { notice: Notice };
