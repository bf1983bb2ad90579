import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fromModel } from "./markdown.ts";
import { MAX_MESSAGE_CHARACTERS, split } from "./split.ts";

const convert = (markdown) => split(fromModel(markdown));

test.each([
  ["# A **big** title", "*A big title*"],
  ["**a** _b_ ~~c~~ `d<e`", "*a* _b_ ~c~ `d&lt;e`"],
  ["- a\n  - b\n- [x] c", "• a\n    • b\n☑ c"],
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

test("Markdown that is too tangled to parse quickly is sent as it is", () => {
  for (const unit of ["> ", "*a ", "[a](", "- "]) expect(convert(unit.repeat(15_000))[0]).toMatch(/^```\n/);
});

test("any Markdown gives messages that fit, ping nobody and close their code blocks", () => {
  const marks = ["`", "``", "```", "\n```\n", "\n", "\n\n", " ", "<!here>", "<@U1>", "&", "*", "> ", "- ", "😀", "\\`"];
  const long = ["x".repeat(1300), "😀".repeat(999), "&".repeat(500), "[a b](https://x.test/c) ".repeat(90)];
  const check = (parts) => {
    for (const message of convert(parts.join(""))) {
      expect(message.length).toBeLessThanOrEqual(MAX_MESSAGE_CHARACTERS);
      expect(message.isWellFormed()).toBe(true);
      expect(message.replace(/<(https?|mailto):[^<>]*>|&(amp|lt|gt);/g, "")).not.toMatch(/[<>&]/);
      expect(message.split("```").length % 2).toBe(1);
    }
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...marks, ...long), { maxLength: 30, size: "max" }), check), {
    seed: 7,
    numRuns: 200,
  });
});

test("splitting loses nothing but the breaks that it cuts at", () => {
  const check = (words, code) => {
    const text = words.join("");
    const bare = (all) => all.replace(/\s|```/g, "");
    expect(bare(split([{ text, code }], 40).join(""))).toBe(bare(text));
  };
  const words = fc.array(fc.constantFrom("abc", " ", "\n", "&amp;", "😀", "<https://x.test|a b>"), { size: "large" });
  fc.assert(fc.property(words, fc.boolean(), check), { seed: 7 });
});
