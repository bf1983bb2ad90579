import type { Command } from "#core/command.ts";
import { bold, code, lines, type Text } from "#core/text.ts";
import { toFlag } from "#features/chat/arguments.ts";
import { summaryOf } from "#features/chat/help.ts";
import { matchCommand, typedName, unknownCommand } from "#features/chat/lookup.ts";
import { referenceOf } from "#features/chat/reference.ts";
import { EXAMPLES, SECTIONS } from "./help-topics.ts";
import { TERMINAL_ONLY } from "./programs.ts";
import { SHORT_FLAGS } from "./short-flags.ts";

type Entry = readonly [label: string, about: string];

interface Terminal {
  /** What to type to start the CLI. */
  program: string;
  /** Undefined in a pipe, where lines are not wrapped. */
  columns?: number;
}

/** These options work differently in the CLI than over HTTP. */
const CLI_OPTIONS: Record<string, Entry> = {
  "--wait": ["--no-wait", "Return at once, without waiting for the result"],
  "--attachments <value>": ["--attachments <file>", "An image to send with the request. Repeat it for more"],
};

const MIN_DESCRIPTION = 30;
/** A longer label gets a line to itself, so that it does not push every description to the right. */
const MAX_LABEL = 28;

function list({ columns }: Terminal, title: string, entries: readonly Entry[], widest = entries): Text[] {
  const width = Math.max(...widest.map(([label]) => label.length).filter((length) => length <= MAX_LABEL), 0);
  const indent = " ".repeat(width + 4);
  const line = columns && new RegExp(`(.{1,${Math.max(MIN_DESCRIPTION, columns - indent.length)}})(?: |$)`, "g");
  const wrap = (about: string): string => (line ? about.replace(line, `$1\n${indent}`).trimEnd() : about);
  const row = ([label, about]: Entry): Text => {
    const gap = label.length > width ? `\n${indent}` : " ".repeat(width - label.length + 2);
    return ["  ", code(label), about && gap + wrap(about)];
  };
  return entries.length > 0 ? ["", bold(title), ...entries.map(row)] : [];
}

function examples({ program }: Terminal, names: readonly string[]): Text[] {
  const found = names.flatMap((name) => EXAMPLES[name] ?? []);
  return found.length > 0 ? ["", bold("Examples"), ...found.map((example) => `  ${program} ${example}`)] : [];
}

const usage = (line: string): Text[] => ["", bold("Usage"), `  switchboard ${line}`];

function overview(terminal: Terminal): Text {
  const all = Object.values(SECTIONS).flatMap((section) => Object.entries(section));
  return lines([
    "Run coding agents for your team, behind a gate.",
    ...usage("<command> [options] [--json]"),
    ...Object.entries(SECTIONS).flatMap(([title, section]) => list(terminal, title, Object.entries(section), all)),
    ...examples(terminal, [""]),
    "",
    ["Use ", code(`${terminal.program} <command> --help`), " to learn more about one."],
  ]);
}

function withShortFlag(label: string): string {
  const [short] = Object.entries(SHORT_FLAGS).find(([, field]) => label.split(" ")[0] === `--${field}`) ?? [];
  return short ? `${short}, ${label}` : label;
}

function commandHelp(definition: Command, terminal: Terminal): Text {
  const reference = referenceOf(definition);
  const entries = reference.options.map(
    ({ label, about }): Entry =>
      CLI_OPTIONS[label] ?? [withShortFlag(label.replace(/^--(\w+)/, (_flag, field) => toFlag(field))), about],
  );
  const options = entries.filter(([label]) => label.startsWith("-"));
  return lines([
    `${summaryOf(definition)}.`,
    ...usage(`${reference.usage} [options]`),
    ...list(
      terminal,
      "Arguments",
      entries.filter((entry) => !options.includes(entry)),
    ),
    ...list(terminal, "Options", [...options, ["--json", "Print the result as JSON"]]),
    ...examples(terminal, [definition.name]),
  ]);
}

/** Returns the help for everything, for a group of commands, or for one command. */
export function cliHelp(commands: readonly Command[], words: readonly string[], terminal: Terminal): Text {
  const [first] = words;
  if (!first) return overview(terminal);
  const match = matchCommand(commands, words);
  const known = [...commands, ...TERMINAL_ONLY];
  const group = known.filter(({ name }) => name.split(".")[0] === first);
  if (match && (group.length === 1 || words.length > 1)) return commandHelp(match.found, terminal);
  if (group.length === 0) throw unknownCommand(known, words);
  const others = list(
    terminal,
    "Commands",
    group.filter((entry) => entry !== match?.found).map((entry) => [typedName(entry), entry.summary]),
  );
  if (match) return lines([commandHelp(match.found, terminal), ...others]);
  return lines([
    ...others.slice(1),
    ...examples(
      terminal,
      group.map(({ name }) => name),
    ),
  ]);
}
