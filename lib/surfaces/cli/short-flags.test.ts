import { expect, test } from "vitest";
import { publicCommands } from "#core/command.ts";
import { FEATURES } from "#server/features.ts";
import { expandShortFlags } from "./short-flags.ts";

const expand = (...argv) => expandShortFlags(publicCommands({ features: FEATURES }), argv).join(" ");

test.each([
  [["ask", "-r", "api", "hi"], "ask --repo api hi"],
  [
    ["--json", "ask", "-r=api", "-a", "review", "-m", "a/b", "hi"],
    "--json ask --repo=api --agent review --model a/b hi",
  ],
  [["ask", "-c", "and", "then"], "ask --continue and then"],
  [["ask", "fix the test", "-r", "api"], "ask fix the test --repo api"],
  [["ask", "what", "does", "rm", "-r", "do", "here"], "ask what does rm -r do here"],
  [["ask", "what", "does", "df", "-h", "show"], "ask what does df -h show"],
  [["ask", "--", "-r", "api"], "ask -- -r api"],
  [["runs", "list", "-r", "api"], "runs list --repo api"],
  [["runs", "-h"], "runs --help"],
])("%j is read as `%s`", (argv, expected) => {
  expect(expand(...argv)).toBe(expected);
});

test.each([
  [["ask", "-x", "api", "hi"], "Unknown option -x"],
  [["runs", "get", "-r", "api"], "Unknown option -r"],
  [["ask", "fix", "it", "-r", "api"], "could be the option --repo or part of the text"],
  [["ask", "more", "-c"], "could be the option --continue"],
])("%j is refused", (argv, message) => {
  expect(() => expand(...argv)).toThrow(message);
});
