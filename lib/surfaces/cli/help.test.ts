import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { publicCommands } from "#core/command.ts";
import { parseCommandInput } from "#core/input.ts";
import { toPlain } from "#core/text.ts";
import { flagsOf, inputJsonSchema, parseArguments } from "#features/chat/arguments.ts";
import { matchCommand } from "#features/chat/lookup.ts";
import { splitWords } from "#features/chat/split-words.ts";
import { FEATURES } from "#server/features.ts";
import { completionScript } from "./completion.ts";
import { cliHelp } from "./help.ts";
import { EXAMPLES, SECTIONS } from "./help-topics.ts";
import { TERMINAL_ONLY } from "./programs.ts";
import { expandShortFlags } from "./short-flags.ts";
import { withProgram } from "./suggestions.ts";

const commands = publicCommands({ features: FEATURES });
const help = (...words) => toPlain(cliHelp(commands, words, { program: "switchboard" }));

test("the first screen starts with ask, and a command's help has its short options and examples", () => {
  expect(help()).toMatch(/Get work done\n {2}ask /);
  expect(help("ask")).toMatch(/-r, --repo <value>.*Examples\n {2}switchboard ask -r api/s);
  expect(help("ask")).toContain("--no-wait");
  expect(help("runs")).toContain("runs watch");
  expect(help("login")).toMatch(/--user.*login --url/s);
  expect(() => help("rnus")).toThrow("Unknown command");
});

test("the first screen names every group of commands, and every option is described", () => {
  const listed = Object.values(SECTIONS).flatMap(Object.keys);
  const groups = new Set([...commands, ...TERMINAL_ONLY].map(({ name }) => name.split(".")[0]));
  expect(listed.sort()).toEqual([...groups].sort());
  const undescribed = commands.flatMap((definition) =>
    flagsOf(inputJsonSchema(definition))
      .filter(({ flag, field }) => !field.description && !definition.positional?.includes(flag.slice(2)))
      .map(({ flag }) => `${definition.name} ${flag}`),
  );
  expect(undescribed).toEqual([]);
});

test.each(Object.values(EXAMPLES).flat())("the example `%s` is valid", (example) => {
  const argv = splitWords(example).flatMap(({ value }) => (value === "--json" ? [] : value));
  const { found, rest } = matchCommand(commands, expandShortFlags(commands, argv));
  expect(() => parseCommandInput(found.input, parseArguments(found, rest))).not.toThrow();
});

test.each([
  ["ru", "runs"],
  ["runs wa", "watch"],
  ["runs list --stat", "--status"],
  ["runs list --status fa", "failed"],
  ["ask --mode by", "bypass"],
  ["ask hello --idem", "--idempotency-key"],
  ["config set dep", "deployment"],
])("Bash completes `%s` to %s", (line, expected) => {
  const press = `COMP_WORDS=(switchboard ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _switchboard`;
  const input = `${completionScript(commands, "bash")}\n${press}; echo "\${COMPREPLY[@]}"`;
  expect(execFileSync("bash", { input, encoding: "utf8" }).trim()).toBe(expected);
});

test("on a terminal, descriptions wrap between words", () => {
  const wrapped = toPlain(cliHelp(commands, ["ask"], { program: "switchboard", columns: 80 }));
  expect(Math.max(...wrapped.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(80);
  expect(wrapped.split(/\s+/)).toEqual(help("ask").split(/\s+/));
});

test("a command that a message suggests can be pasted into the shell", () => {
  expect(withProgram("`git push` or `compare` waits. Use `approvals deny apr_1`.", "bin/switchboard", commands)).toBe(
    "`git push` or `compare` waits. Use `bin/switchboard approvals deny apr_1`.",
  );
});
