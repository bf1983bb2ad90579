import { expect, test } from "vitest";
import { isTooHardToParse } from "./markdown-limits.ts";

test.each([
  ["nested emphasis", "*a **a ".repeat(500) + " a** a*".repeat(500)],
  ["nested links", "[a ".repeat(500) + "](b)".repeat(500)],
  ["nested quotes", `${"> ".repeat(500)}a`],
  ["a list that only goes deeper", Array.from({ length: 100 }, (_, depth) => `${"  ".repeat(depth)}- a`).join("\n")],
])("text with %s is shown plain", (_name, text) => expect(isTooHardToParse(text)).toBe(true));

test("a long reply with lists, a table and code is parsed", () => {
  const list = "- **A finding** in [a file](https://example.test), with `some_code_here`\n".repeat(150);
  const table = `| a | b |\n|---|---|\n${"| one | two |\n".repeat(80)}`;
  const code = `\`\`\`py\n${"total_cost = items[index] * unit_price\n".repeat(50)}\`\`\``;
  expect(isTooHardToParse([list, table, code].join("\n"))).toBe(false);
});
