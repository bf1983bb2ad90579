import type { ToolDetails } from "./events.ts";

export interface Image {
  mime: string;
  /** The image's bytes, in base64. */
  data: string;
}

export interface ToolResult {
  output: string;
  isError?: boolean;
  /** Shown to the model, and kept for the call's card. */
  images?: Image[];
  /** Shown on the run page, and not to the model. */
  details?: ToolDetails;
}

/** A tool as the harness offers it to the model. */
export interface ToolSpec {
  name: string;
  description: string;
  /** The JSON Schema of its input. */
  parameters: Record<string, unknown>;
}
