import { AppError } from "#core/errors.ts";
import type { FileChange } from "#engine/tools/edit.ts";
import type { Hunk } from "#engine/tools/hunks.ts";

const FILE = /^\*\*\* (Add|Update|Delete) File:(.+)$/;
/** Matches a unified diff's hunk header, which models write out of habit. It is not used to locate the hunk. */
const LINE_NUMBERS = /^@@ -\d+(,\d+)? \+\d+(,\d+)?/;

interface Section {
  verb: string;
  path: string;
  body: string[];
}

function addLine(hunks: Hunk[], line: string): void {
  const last = hunks.at(-1);
  const isHeader = line.startsWith("@@");
  const hasLines = last && last.oldLines.length + last.newLines.length > 0;
  const hunk = !last || (isHeader && hasLines) ? { after: [], oldLines: [], newLines: [] } : last;
  if (hunk !== last) hunks.push(hunk);

  const [mark = " ", text] = [line[0], line.slice(1)];
  const landmark = isHeader && !LINE_NUMBERS.test(line) && line.slice(2).trim();
  if (isHeader) hunk.after.push(...(landmark ? [landmark] : []));
  else if (line.trimEnd() === "*** End of File") Object.assign(hunk, { atEnd: true });
  else if (!" +-".includes(mark))
    throw new AppError("invalid", `Each line of an update must start with a space, + or -. This does not: ${line}`);
  else {
    if (mark !== "+") hunk.oldLines.push(text);
    if (mark !== "-") hunk.newLines.push(text);
  }
}

function toChange({ verb, path, body }: Section): FileChange {
  while (body.at(-1) === "") body.pop();
  if (verb === "Update") {
    const moveTo = /^\*\*\* Move to:(.+)$/.exec(body[0] ?? "")?.[1]?.trim();
    const hunks: Hunk[] = [];
    for (const line of body.slice(moveTo ? 1 : 0)) addLine(hunks, line);
    return { path, moveTo, hunks };
  }
  const lines = body.filter((line) => line.trimEnd() !== "*** End of File");
  // Otherwise a misspelt heading and its lines would be dropped, or would become part of this file.
  const stray = lines.find((line) => line.startsWith("*** "));
  if (stray) throw new AppError("invalid", `A heading is Add File, Update File or Delete File. This is none: ${stray}`);
  if (verb === "Delete") return { path, remove: true };
  return { path, content: lines.map((line) => `${line.replace(/^\+/, "")}\n`).join("") };
}

/** Parses the format of OpenCode's `patch` tool, which GPT models use instead of `edit` and `write`. */
export function parsePatch(text: string): FileChange[] {
  const lines = text.split(/\r?\n/);
  const start = lines.findIndex((line) => line.trim() === "*** Begin Patch");
  const end = lines.findLastIndex((line) => line.trim() === "*** End Patch");
  if (start === -1 || end < start)
    throw new AppError("invalid", "A patch goes between the lines *** Begin Patch and *** End Patch.");

  const sections: Section[] = [];
  for (const line of lines.slice(start + 1, end)) {
    const [, verb, path] = FILE.exec(line) ?? [];
    const section = sections.at(-1);
    if (verb && path) sections.push({ verb, path: path.trim(), body: [] });
    // Some models send several patches as one.
    else if (/^\*\*\* (Begin|End) Patch\s*$/.test(line)) continue;
    else if (section) section.body.push(line);
    else if (line.trim()) throw new AppError("invalid", `This line of the patch belongs to no file: ${line}`);
  }
  if (sections.length === 0) throw new AppError("invalid", "The patch changes no file.");

  // In this format, deleting a file and then adding it again rewrites the file.
  const added = new Set(sections.filter(({ verb }) => verb === "Add").map(({ path }) => path));
  const lastAt = new Map(sections.map(({ path }, index) => [path, index]));
  return sections
    .map(toChange)
    .filter(({ path, remove }, index) => !(remove && added.has(path) && lastAt.get(path) !== index));
}
