// Whatever the docs show must work: each config, each command line and each link.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "unbash";
import { describe, expect, test } from "vitest";
import { parseArguments } from "#chat/arguments.ts";
import { lookUp } from "#chat/lookup.ts";
import { parseConfig } from "#config/load.ts";
import { publicCommands } from "#core/command.ts";
import { parseInput } from "#core/input.ts";
import { ROOT } from "#e2e/support/files.ts";
import { programsOf } from "#surfaces/cli/invoke.ts";
import { FEATURES } from "./features.ts";

const isPage = (name) => name.endsWith(".md");
const pages = [...readdirSync(ROOT), ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(isPage);
const commands = publicCommands({ features: FEATURES });
const others = [{ name: "start" }, { name: "setup" }, ...programsOf(FEATURES)];

const blocks = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, body]) => body);

function commandLines(text) {
  const simple = (node) =>
    node.type === "Command" ? [node] : (node.commands ?? [node.command ?? []].flat()).flatMap(simple);
  return blocks(text, "(?:sh|bash)")
    .flatMap((block) => simple(parse(block.replace(/<(\w[\w -]*)>/g, "$1"))))
    .filter(({ name }) => /(^|\/)switchboard$/.test(name?.value ?? ""))
    .map(({ args }) => args.map(({ value }) => value).filter((word) => word !== "--json"));
}

describe.each(pages)("%s", (page) => {
  const text = readFileSync(join(ROOT, page), "utf8");

  test("each config loads, each command line parses, and each link leads somewhere", () => {
    for (const block of blocks(text, "yaml")) expect(() => parseConfig(block, page), block).not.toThrow();

    for (const words of commandLines(text).filter((words) => words[0] !== "--help" && !lookUp(others, words))) {
      const { found, rest } = lookUp(commands, words) ?? expect.unreachable(`Unknown command: ${words.join(" ")}`);
      if (rest.includes("--help")) continue;
      const input = () => ({ ...(found.stdin && { [found.stdin]: "from stdin" }), ...parseArguments(found, rest) });
      expect(() => parseInput(found.input, input()), words.join(" ")).not.toThrow();
    }

    const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, target]) => target);
    expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
  });
});

test("the README lists every page", () => {
  const readme = readFileSync(join(ROOT, "README.md"), "utf8");
  expect(pages.filter((page) => page !== "README.md" && !readme.includes(`(${page})`))).toEqual([]);
});
