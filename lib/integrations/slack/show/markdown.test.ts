import * as fc from "fast-check";
import { expect, test } from "vitest";
import { markdownToSlack } from "./markdown.ts";
import { MAX_MESSAGE_CHARACTERS, split } from "./split.ts";

const convert = (markdown) => split(markdownToSlack(markdown));

test.each([
  ["# A **big** title", "*A big title*"],
  ["**a** _b_ ~~c~~ `d<e`", "*a* _b_ ~c~ `d&lt;e`"],
  ["- a\n  - b\n- [x] c", "• a\n    • b\n☑ c"],
  ["1. [x] a\n2. [ ] b", "1. ☑ a\n2. ☐ b"],
  ["```npm test", "```\nnpm test\n```"],
  ["| ![plot](a.png) |\n|-|", "```\nplot (a.png)\n```"],
  ["3. a\n4. b", "3. a\n4. b"],
  ["1. run\n   ```sh\n   ls\n   ```\n2. go", "1. run\n\n```\nls\n```\n\n2. go"],
  ["> a\n> b", "&gt; a\n&gt; b"],
  ["| a | bb |\n|-|-|\n| ccc | d |", "```\na    bb\nccc  d\n```"],
  ["[a](https://x.test/a|b)", "<https://x.test/a%7Cb|a>"],
  ["[all](!channel) [you](@U1) [file](src/a.ts)", "all (!channel) you (@U1) file (src/a.ts)"],
  ["<!channel> &lt;@U1&gt;", "&lt;!channel&gt; &amp;lt;@U1&amp;gt;"],
  ["hi &lt;@U1&gt;", "hi &lt;@U1&gt;"],
  ["````\n```\n````", "```\n`\u200b`\u200b`\n```"],
])("%j becomes %j", (markdown, text) => expect(convert(markdown)).toEqual([text]));

test("an empty reply is no message", () => expect(convert(" \n")).toEqual([]));

test("Markdown that is too complex to parse quickly is sent unconverted, except for its code blocks", () => {
  for (const unit of ["*a ", "[a](", "\n> - ", "a\n", "|a|b|\n"]) {
    const messages = convert(`**b** ${unit.repeat(9000)}\n\`\`\`js\na < b\n\`\`\``);
    expect(messages[0]).toMatch(/^\*\*b\*\* /);
    expect(messages.at(-1)).toMatch(/```\na &lt; b\n```$/);
  }
});

test("a long code block does not keep the prose around it from being converted", () => {
  const messages = convert(`**Before**\n\n\`\`\`\n${"a[*b] = c;\n".repeat(2000)}\`\`\`\n\n**After**`);
  expect([messages[0].slice(0, 9).trim(), messages.at(-1).slice(-8).trim()]).toEqual(["*Before*", "*After*"]);
});

test("splitting stops at the number of messages that is wanted", () =>
  expect(split(markdownToSlack("&".repeat(60_000)), { most: 3 })).toHaveLength(3));

const MARKS = [
  ...["`", "``", "```", "\n```\n", "\n~~~\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "\\`", "\\", "😀", "\u2028"],
  ...["<!here>", "<@U1>", "<", ">", "&", "&lt;", "&#96;", "*", "**", "_", "~~", "> ", "- ", "1. ", "- [x] ", "# "],
  ...["|", "\n|a|b|\n|-|-|\n", "[", "]", "](", ")", "![", "[^1]", "[a]: ", "https://x.test/", "a@b.test", "<b>"],
];
const LONG = [
  "x".repeat(1300),
  "😀".repeat(999),
  "&".repeat(500),
  "[a b](https://x.test/c) ".repeat(90),
  "y\n".repeat(450),
];
const markdown = fc.array(fc.constantFrom(...MARKS, ...LONG), { maxLength: 30, size: "max" });
const runs = { seed: 7, numRuns: 150 };

test("any Markdown gives messages that fit, ping nobody and close their code blocks", async () => {
  const check = (parts) => {
    for (const message of convert(parts.join(""))) {
      expect(message.length).toBeLessThanOrEqual(MAX_MESSAGE_CHARACTERS);
      expect(message.trim()).not.toBe("");
      expect(message.isWellFormed()).toBe(true);
      expect(message.replace(/<(https?|mailto):[^<>]*>|&(amp|lt|gt);/g, "")).not.toMatch(/[<>&]/);
      expect(message.split("```").length % 2).toBe(1);
    }
  };
  await fc.assert(fc.property(markdown, check), runs);
});

test("every word of any Markdown arrives", async () => {
  const check = (marks) => {
    const text = marks.map((mark, index) => `${mark}w${index}w`).join("");
    const sent = convert(text).join("\n");
    // What follows an opening fence names a language, which Slack would show as code.
    const wanted = text.replace(/(```|~~~)[^\n]*/g, "").match(/w\d+w/g) ?? [];
    expect(wanted.filter((word) => !sent.includes(word))).toEqual([]);
  };
  await fc.assert(fc.property(fc.array(fc.constantFrom(...MARKS), { maxLength: 30, size: "max" }), check), runs);
});

test("splitting loses nothing but the breaks that it cuts at", async () => {
  const check = (words, code, limit) => {
    const text = words.join("");
    const bare = (all) => all.replace(/\s|```/g, "");
    const messages = split([{ text, code }], { limit });
    expect(bare(messages.join(""))).toBe(bare(text));
    for (const message of messages) {
      expect(message.length).toBeLessThanOrEqual(limit);
      expect(message.replace(/<[^<>]*>|&amp;|😀/g, "")).not.toMatch(/[<>&\ud800-\udfff]/);
    }
  };
  const words = fc.array(fc.constantFrom("abc", " ", "\n", "&amp;", "😀", "<https://x.test|a b>"), { size: "large" });
  await fc.assert(fc.property(words, fc.boolean(), fc.integer({ min: 30, max: 80 }), check), runs);
});
