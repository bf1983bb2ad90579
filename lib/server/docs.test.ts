// What the docs name must exist. e2e/docs.test.ts runs their commands.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { publicCommands } from "#core/command.ts";
import { blocksOf, PAGES, readPage } from "#e2e/support/docs.ts";
import { ROOT } from "#e2e/support/files.ts";
import { matchCommand } from "#features/chat/lookup.ts";
import { parseConfig } from "#platform/config/load.ts";
import { TERMINAL_ONLY } from "#surfaces/cli/programs.ts";
import { FEATURES } from "./features.ts";

const known = [...publicCommands({ features: FEATURES }), ...TERMINAL_ONLY];

const found = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part);

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  found(readPage(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function isValidLink(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

describe.each(PAGES)("%s", (page) => {
  test("each config loads, each command that it names exists, and each link resolves", () => {
    for (const block of blocksOf(page, "yaml")) expect.soft(() => parseConfig(block, page), block).not.toThrow();

    const named = found(readPage(page), /`switchboard ([a-z][^`]*)`/g);
    expect.soft(named.filter((line) => !matchCommand(known, line.split(" ")))).toEqual([]);

    const links = found(readPage(page), /\]\((?!https?:)([^)\s]+)/g);
    expect.soft(links.filter((link) => !isValidLink(page, link))).toEqual([]);
  });
});

test("the README lists every page", () => {
  expect(PAGES.filter((page) => page !== "README.md" && !readPage("README.md").includes(`(${page})`))).toEqual([]);
});
