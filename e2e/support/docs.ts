import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files.ts";

export const PAGES = globSync(["*.md", "docs/**/*.md"], { cwd: ROOT }).sort();

export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

/** Returns a page's fenced code blocks in a language, including blocks that are indented inside list items. */
export function blocksOf(page, language) {
  const fence = new RegExp(`^( *)\`\`\`(?:${language})\\n(.*?)^\\1\`\`\``, "gms");
  return [...readPage(page).matchAll(fence)].map(([, indent, body]) =>
    body.replace(new RegExp(`^${indent}`, "gm"), ""),
  );
}
