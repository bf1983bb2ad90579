import type { z } from "zod";
import type { Grant } from "./constants.ts";
import { AppError } from "./errors.ts";
import { parseCommandInput } from "./input.ts";
import type { Prompt } from "./prompt.ts";
import type { Services } from "./services.ts";
import type { Text } from "./text.ts";

/** Which repos a person may use, by name. An admin may use all, whatever the lists hold. */
export interface RepoRights {
  /** False for someone who has only appeared through Slack. */
  admitted: boolean;
  read: readonly string[];
  write: readonly string[];
  /** For someone who is not admitted: the repo that they may use in each channel, and only there. */
  inChannels: readonly { channelId: string; repo: string }[];
  /** The repos that the person may not read. `identity` is left out if they can read the repo under another name. */
  hidden: readonly { name: string; identity?: string }[];
}

export interface Actor {
  id: string;
  name: string;
  admin: boolean;
  grants: readonly string[];
  repos: RepoRights;
  /** The ids of the threads that are shared with them. */
  sharedThreads?: readonly string[];
  /** The token or browser session that authenticated them. Their open streams close when it is revoked. */
  credential?: { id: string };
  /** The admin at the server's own terminal, who may name paths on this machine. */
  local?: boolean;
}

export type Surface =
  "cli" | "http" | "mcp" | "web" | "slack" | "github" | "gitlab" | "gitea" | "acp" | "schedule" | "trigger" | "run";

/**
 * On a terminal, `doing` and `status` replace the live progress line, and the other kinds stay on the screen. Elsewhere
 * each is a line of its own, and `status` is left out.
 */
export type ProgressKind = "doing" | "status" | "note" | "warning" | "failure";

/** A table's row, by heading. A time in ISO format is shown as how long ago it was. */
export type Row = Record<string, Cell>;
export type Cell = string | number | null | undefined | readonly string[];

export interface Context extends Services {
  actor: Actor;
  surface: Surface;
  /** The channel that the command was typed in, if any. */
  channelId?: string;
  /** The CLI's folder, for relative paths. */
  cwd?: string;
  /** Aborts when the caller has gone. */
  signal?: AbortSignal;
  /** Shows a line to a caller who is waiting. The first `status` of a run also gives its id. */
  progress?: (line: string, kind?: ProgressKind, run?: string) => void;
  /** Set if the caller is at a terminal. Each call replaces the prompts that it shows. */
  prompt?: (prompts: Prompt[]) => void;
}

export interface Command<Name extends string = string, Input extends z.ZodObject = z.ZodObject, Result = unknown> {
  /** `group.verb`, or one word. */
  name: Name;
  summary: string;
  input: Input;
  /** The fields that are typed without a flag, in order. The last takes all remaining words. */
  positional?: readonly string[];
  /** The field that the CLI reads from stdin when it is not given. */
  stdin?: string;
  /** With this field given, stdin is read only for an explicit `-`. */
  insteadOfStdin?: string;
  grant?: Grant;
  /** The result contains a credential, so chat shows it only to the person who asked. */
  secret?: boolean;
  /** Its text is a file's content, which the CLI leaves as it is unless it goes to a terminal. */
  verbatim?: boolean;
  /** The command starts runs. If no server is running, the CLI runs them itself. */
  startsRuns?: boolean;
  /** The command is for the dashboard's pages only. */
  internal?: boolean;
  run(context: Context, input: z.output<Input>): Promise<Result>;
  text?(result: Result): Text;
  /** A terminal shows these rows in place of `text`, unless there are none. */
  table?(result: Result): Row[];
  /** A terminal renders this Markdown in place of `text`. */
  markdown?(result: Result): string | undefined;
  /** The CLI prints this last, on stderr, so that stdout holds only the text. */
  footer?(result: Result, program: string): Text | undefined;
  /** Whether the result reports a failure, for the CLI's exit code. */
  failed?(result: Result): boolean;
}

export function command<const Name extends string, Input extends z.ZodObject, Result>(
  definition: Command<Name, Input, Result>,
): Command<Name, Input, Result> {
  return definition;
}

export function hasGrant(actor: Actor, grant: Grant): boolean {
  return actor.admin || actor.grants.includes(grant);
}

export function requireGrant(actor: Actor, grant: Grant): void {
  if (!hasGrant(actor, grant))
    throw new AppError("forbidden", `This needs the ${grant} grant. An admin can give it to you.`);
}

/** Checks the grant, validates the input and runs the command. Every surface goes through this. */
export async function execute<Result>(
  context: Context,
  definition: Command<string, z.ZodObject, Result>,
  input: unknown,
): Promise<Result> {
  if (definition.grant) requireGrant(context.actor, definition.grant);
  return definition.run(context, parseCommandInput(definition.input, input));
}

export function formatResult<Result>(definition: Command<string, z.ZodObject, Result>, result: Result): Text {
  return definition.text?.(result) ?? JSON.stringify(result, null, 2);
}

/** The commands that people and programs may call. */
export function publicCommands({ features }: Pick<Services, "features">): Command[] {
  return features.flatMap((feature) => feature.commands ?? []).filter((definition) => !definition.internal);
}
