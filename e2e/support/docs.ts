import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files.ts";

export const PAGES = [...readdirSync(ROOT), ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);

export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

/** Returns a page's fenced code blocks in a language, including blocks that are indented inside list items. */
export function blocksOf(page, language) {
  const fence = new RegExp(`^( *)\`\`\`(?:${language})\\n(.*?)^\\1\`\`\``, "gms");
  return [...readPage(page).matchAll(fence)].map(([, indent, body]) =>
    body.replace(new RegExp(`^${indent}`, "gm"), ""),
  );
}
