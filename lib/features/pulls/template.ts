import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";

const MAX_CHARACTERS = 10_000;

/** Where the three forges look for the default template, in order. */
const PATHS = [
  ...[".forgejo/", ".gitea/", ".github/", "", "docs/"].flatMap((folder) =>
    ["pull_request_template.md", "PULL_REQUEST_TEMPLATE.md"].map((name) => folder + name),
  ),
  ...["Default.md", "default.md"].map((name) => `.gitlab/merge_request_templates/${name}`),
];

/** Returns the repo's pull request template, without its front matter. */
export async function readTemplate(mirror: Mirror): Promise<string | undefined> {
  const [text] = (await readFiles(mirror, PATHS)).values();
  const body = text?.slice(0, MAX_CHARACTERS).toWellFormed().replaceAll("\r\n", "\n");
  return body?.replace(/^---\n[\s\S]*?\n---\n/, "").trim() || undefined;
}

/** A template's comments are for whoever fills it in. */
const visiblePart = (template: string): string =>
  template
    .replace(/<!--[\s\S]*?(-->|$)/g, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();

/** Whether a description has any of the template's lines, such as a heading or a box to tick. */
export function followsTemplate(description: string, template: string): boolean {
  const wordsOf = (line: string): string => line.replace(/\[[ xX]\]|[^\p{L}\p{N}]/gu, "").toLowerCase();
  const wanted = visiblePart(template).split("\n").map(wordsOf).filter(Boolean);
  const lines = description.split("\n").map(wordsOf);
  return wanted.length === 0 || wanted.some((start) => lines.some((line) => line.startsWith(start)));
}

/** Adds the template to a description that ignores it, so that a person can still fill it in. */
export function withTemplate(description: string, template: string | undefined): string {
  return !template || followsTemplate(description, template)
    ? description
    : `${description}\n\n${visiblePart(template)}`.trim();
}
