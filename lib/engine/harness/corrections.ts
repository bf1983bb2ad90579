// Runs inside the hosts. A harness describes its own tools and surroundings, but here our tools do the work, in a
// sandbox. This file corrects each statement that would be false. It never touches a run's own instructions.
import { asFields } from "#core/fields.ts";
import { commandTimeoutMs, DEFAULT_FOUND_FILES, MAX_BYTES, MAX_LINES } from "#engine/tools/limits.ts";

type Correction = [RegExp | string, string];

const SIZE = `${MAX_BYTES / 1000}KB`;

const line = (pattern: string): Correction => [new RegExp(`^.*(?:${pattern}).*\\n?`, "gm"), ""];

const PI: Correction[] = [
  [", bmp)", ")"],
  ["truncated to last 2000 lines or 50KB", `cut to its start and end beyond ${MAX_LINES} lines or ${SIZE}`],
  ["2000 lines or 50KB", `${MAX_LINES} lines or ${SIZE}`],
  ["100 matches or 50KB", `100 lines or ${SIZE}`],
  ["results or 50KB", `results or ${SIZE}`],
  ["Maximum number of matches to return", "Maximum number of lines to return, with their context"],
  line("PI_\\* environment variables"),
];

const OPENCODE: Correction[] = [
  // The date is in the user's turn, so that the cached prefix stays the same from day to day.
  line("Today's date: "),
  line("- Provider ID: |- Model ID: "),
  line("Prefer \\S+ over generic system temporary|When you create a worktree "),
  ["text files, images, and PDFs. Images and PDFs are", "text files and images, but not PDFs. Images are"],
  ["capped at 2000", `capped at ${MAX_LINES}`],
  ["matching files to return (default: 100)", `matching files to return (default: ${DEFAULT_FOUND_FILES})`],
  // Nothing would send the notification that a background call promises. A command can use `&`.
  [/ Commands accept an optional timeout, background.*/g, ""],
  [/^(Background mode|Use background) .*\n?/gm, ""],
  ["Foreground (default) runs", "It runs"],
  ["using sh", "using bash"],
  [/ If the user asks for a subagent by a name that is not .*/g, ""],
  ["specialized for exploring codebases.", "specialized for exploring codebases. It only reads, and has no shell."],
  line("Shell commands MUST be read-only"),
];

const OPENCODE1: Correction[] = [
  [/Shell: sh\b/g, "Shell: bash"],
  [" in a persistent shell session", ""],
  line("Use `\\S+` for temporary work |- If the output exceeds |Use `gh` for GitHub tasks"),
  [/ ?[^.\n]*task_id[^.\n]*\./g, ""],
  [" For background tasks, you will be notified automatically when the result is ready.", ""],
  [/You must use your `Read` tool at least once.*/g, "Read a file before you edit it."],
  [" This tool will fail if you did not read the file first.", ""],
  [/ with an error "(oldString not found|Found multiple matches)[^"]*"\.?/g, "."],
  ["returns up to 2000 lines", `returns up to ${MAX_LINES} lines or ${SIZE}`],
  ["Any line longer than 2000 characters", `Any line longer than ${SIZE}`],
  ["image files and PDFs and return them as file attachments", "images, but not PDFs"],
  line("If the commands are independent and can run in parallel"),
  [/ When making multiple bash tool calls, you MUST .*/g, ""],
  line("Use Bash for file operations like copying"),
  [", or run bash commands that modify the user's system state in any way", ""],
  // The run's own instructions say whether to commit and push.
  line("NEVER commit changes unless|Only commit, amend, push, or create PRs when"),
  // There is no terminal, and OpenCode's site is out of reach.
  [/^If the user asks for help or wants to give feedback.*\n(?:[- ] .*\n)+/gm, ""],
  line("When the user directly asks about [Oo]pen[Cc]ode|When WebFetch returns a message about a redirect"),
  [/(Remember that y|Y)our output will be displayed on a command line interface\. /g, ""],
  [", since they will be displayed on a command line interface", ""],
  [", and will be rendered in a monospace font using the CommonMark specification", ""],
  line("the user is on the same machine"),
  [/\bTodoWrite\b/g, "update_checklist"],
  [/\bWebFetch\b/g, "web_fetch"],
];

/** Corrects a harness's own prompt, or its description of a tool or a field. */
export function correctText(text: string): string {
  return [...PI, ...OPENCODE, ...OPENCODE1].reduce((result, [from, to]) => result.replaceAll(from, to), text);
}

/** Fields that promise what our tools do not do. Hidden files are always found, and a subagent has its run's model. */
const DROPPED_FIELDS = ["background", "hidden", "model", "task_id"];

export function describeTimeout(unit: "seconds" | "milliseconds", maxCommandMinutes: number): string {
  const [usual, longest] = [undefined, 0].map(
    (requested) => commandTimeoutMs(requested, maxCommandMinutes) / (unit === "seconds" ? 1000 : 1),
  );
  return `Timeout in ${unit}. Defaults to ${usual}, and is capped at ${longest}. For a process that must keep running, end the command with & and send its output to a file.`;
}

/** Copies a schema with some changes. pi's schemas have properties that are not enumerable, which a spread would lose. */
function copyWith<Schema extends object>(schema: Schema, changes: object): Schema {
  return Object.assign(Object.defineProperties({}, Object.getOwnPropertyDescriptors(schema)) as Schema, changes);
}

/** Corrects the JSON schema of one of a harness's own tools. */
export function correctSchema<Schema extends object>(schema: Schema, maxCommandMinutes: number): Schema {
  const fields = Object.entries(asFields(asFields(schema).properties))
    .filter(([name]) => !DROPPED_FIELDS.includes(name))
    .map(([name, value]) => {
      const field = asFields(value);
      if (typeof field.description !== "string") return [name, value];
      const unit = field.description.includes("milliseconds") ? "milliseconds" : "seconds";
      const description =
        name === "timeout" ? describeTimeout(unit, maxCommandMinutes) : correctText(field.description);
      return [name, copyWith(field, { description })];
    });
  return copyWith(schema, { properties: Object.fromEntries(fields) });
}
