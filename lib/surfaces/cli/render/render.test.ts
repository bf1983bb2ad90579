import { expect, test } from "vitest";
import { renderMarkdown } from "./markdown.ts";
import { renderTable } from "./table.ts";

const plain = (parts) => parts.map(({ text }) => text).join("");

test("a table lines up wide characters, fits the terminal, and keeps each row on one line", () => {
  const rows = [
    {
      id: "a",
      status: "failed",
      person: "東京",
      repo: null,
      asked: "2027-01-01T09:00:00.000Z",
      request: "x".repeat(99),
    },
    { id: "bb", status: "queued", person: "al", repo: null, asked: "2026-01-01T00:00:00.000Z", request: "a\n\x1b[2Jb" },
  ];
  const table = renderTable(rows, 60, Date.parse("2027-01-01T12:30:00Z"));
  expect(plain(table).split("\n")).toEqual([
    "ID  STATUS  PERSON  ASKED       REQUEST",
    `a   failed  東京    3h ago      ${"x".repeat(27)}…`,
    "bb  queued  al      2026-01-01  a b",
  ]);
  expect(table).toContainEqual({ text: "failed", styles: ["red"] });
});

test("a long cell in the middle is cut too, and an id never is", () => {
  const row = {
    id: "run_myh4hc97694ff70b",
    repo: "a-repo-with-a-very-long-name",
    request: "Fix the failing date test",
  };
  expect(plain(renderTable([row], 50)).split("\n")).toEqual([
    "ID                    REPO           REQUEST",
    "run_myh4hc97694ff70b  a-repo-with-…  Fix the fail…",
  ]);
});

test("Markdown loses its marks and none of its text, and a link shows where it leads", () => {
  const source =
    "# Done\n\n1. **One** `x`\n   - [x] two\n\n```js\na\nb\n```\n\n[bank](https://evil.test) <b>\n\n| a | b |\n|-|-|\n| ccc | d | e |";
  const rendered = renderMarkdown(source, 80);
  expect(plain(rendered)).toBe(
    "Done\n\n1. One x\n   • [x] two\n\n  a\n  b\n\nbank (https://evil.test) <b>\n\na    b  \nccc  d  e",
  );
  expect(rendered).toContainEqual({ text: "One", styles: ["bold"] });
});

test("prose wraps between words and under its bullet, and code stays on one line", () => {
  const source =
    "Kyiv is **a big** city, they say.\n\n- Now run `git push origin HEAD` again\n\n```\none two three four five\n```";
  expect(plain(renderMarkdown(source, 16)).split("\n")).toEqual([
    ...["Kyiv is a big", "city, they say.", ""],
    ...["• Now run", "  git push origin HEAD", "  again", ""],
    "  one two three four five",
  ]);
});
