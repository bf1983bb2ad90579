import { z } from "zod";
import type { Identity } from "./constants.ts";
import type { CallRef, ToolDetails } from "./events.ts";
import { parseInput } from "./input.ts";
import type { LiveRun } from "./live-run.ts";
import type { Services } from "./services.ts";

export interface Image {
  mime: string;
  /** Base64. */
  data: string;
}

export interface ToolResult {
  output: string;
  isError?: boolean;
  /** Shown to the model, and left out of the record. */
  images?: Image[];
  /** For the run page, and not shown to the model. */
  details?: ToolDetails;
}

export interface ToolContext extends Services {
  run: LiveRun;
  call: CallRef;
  signal: AbortSignal;
}

/** A tool as the harness offers it to the model. */
export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface Tool extends ToolSpec {
  /** The least identity that may call it. */
  needs: Identity;
  /** Each harness offers this one under its own name, schema and description, and its calls run one at a time. */
  workspace?: boolean;
  /** A Fault that it throws goes to the model as an error result. */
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
