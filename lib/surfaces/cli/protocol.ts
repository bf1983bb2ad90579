import { join } from "node:path";
import type { Prompt } from "#core/prompt.ts";

/** The body of `POST /api/cli`. The server parses the arguments, so an older client still supports every command. */
export interface Invocation {
  argv: string[];
  cwd?: string;
  /** What to type to start the CLI again, for the commands that the output suggests. */
  program?: string;
  stdin?: string;
  /** The images that `--attachments` names, in base64. */
  attachments?: { name: string; mime: string; data: string }[];
  /** A person is at the terminal, and can answer prompts. */
  interactive?: boolean;
  /** The terminal's width. It is set if both stdout and stderr are a terminal. */
  columns?: number;
  /** The addresses of the checkout that the command was typed in. */
  checkout?: string[];
}

export type Style = "bold" | "dim" | "italic" | "underline" | "strikethrough" | "red" | "green" | "yellow" | "cyan";

/** Styles travel apart from the text, so that the client can strip every escape code from the text itself. */
export interface Styled {
  text: string;
  styles: Style[];
}

/** One JSON line of the streamed response. */
export type Frame =
  | { out: string; verbatim?: boolean }
  | { err: string }
  /** Only a terminal is sent these two. A `status` is shown until the next frame arrives. The first names its run. */
  | { styled: Styled[] }
  | { status: string; run?: string }
  | { exit: number }
  /** All that is open now. It is sent only to an interactive client. */
  | { prompts: Prompt[] }
  /** The client should send the invocation again, with stdin. */
  | { wants: "stdin" }
  /** The client should send the invocation again, with these files. */
  | { wants: "attachments"; paths: string[] }
  /** The command must run in the client's own process. */
  | { wants: "local" };

/** A running server writes this to the data folder, so that the CLI on the same machine can find it. */
export interface LocalServer {
  url: string;
  token: string;
  pid: number;
}

export const localServerFile = (home: string): string => join(home, "server.json");

/** A server's URL, and the token to send to it. */
export type Server = Pick<LocalServer, "url" | "token">;
