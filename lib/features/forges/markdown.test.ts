import * as fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { sanitizeMarkdown, stripMention } from "./markdown.ts";

test.each([
  ["@switchboard fix it", "fix it"],
  ["@Switchboard[bot]: agent:ship fix it\r\n", "agent:ship fix it"],
  ["@switchboard\u00a0fix it", "fix it"],
  ["Could @switchboard fix `@switchboard`?", "Could fix `@switchboard`?"],
  ["@switchboard rename @switchboard to @sb", "rename @switchboard to @sb"],
  ["@switchboard-dev fix it", undefined],
  ["@switchboard/team look", undefined],
  ["me@switchboard.test", undefined],
  ["> @switchboard fix it", undefined],
  ["```\n@switchboard fix it\n```", undefined],
  ["<!-- Mention @switchboard for help -->", undefined],
])("%j asks for %j", (text, asked) => {
  expect(stripMention(text, "switchboard")).toBe(asked);
  const tangled = "*[a".repeat(20_000);
  expect(stripMention(`${tangled}\n${text}`, "switchboard")).toBe(asked && `${tangled}\n${asked}`);
});

test("code and addresses are posted as they were written", () => {
  const text =
    "Mail a@b.test, see <https://b.test/c>, since 1 < 2.\n\n```ts\n@Input() x: Array<string> = ![];\n```\n\nUse `@types/node`.";
  expect(sanitizeMarkdown(text)).toBe(text);
});

test("whatever a model writes, its post holds no mention, image or HTML", async () => {
  const pieces = [
    "@all",
    "&#64;all",
    "![a](b)",
    "<img src=a>",
    "<div>",
    "<!--",
    "-->",
    "`",
    "```",
    "\n",
    "\n\n",
    "    ",
    "> ",
    "\\",
    " ",
    "x",
  ];
  const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
  const isLive = ({ type, value }) =>
    type === "image" || type === "html" || (type === "text" && /(?<![\w/])@\w/.test(value));
  await fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...pieces), { maxLength: 12 }),
      (parts) => !nodesOf(fromMarkdown(sanitizeMarkdown(parts.join("")))).some(isLive),
    ),
    { seed: 1, numRuns: 500 },
  );
});

test("backticks in two cells of a table do not form a code span", () => {
  const posted = sanitizeMarkdown("| a | b |\n|-|-|\n| ` | @bob ![x](https://b.test/p.png) |\n| ` | y |");
  expect(posted).not.toMatch(/@bob|!\[/);
});

test("text that is too complex to parse is escaped throughout", () => {
  expect(sanitizeMarkdown(`${"*[a".repeat(15_000)} \`@team\` @team`)).not.toContain("@team");
});
