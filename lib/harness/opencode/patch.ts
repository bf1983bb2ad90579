import { Fault } from "#core/errors.ts";
import type { FileChange } from "#tools/edit.ts";
import type { Hunk } from "#tools/replace.ts";

const FILE = /^\*\*\* (Add|Update|Delete) File: *(.+?) *$/;

function addLine(hunks: Hunk[], line: string): void {
  const last = hunks.at(-1);
  const isHeader = line.startsWith("@@");
  const hasLines = last && last.oldLines.length + last.newLines.length > 0;
  const hunk = !last || (isHeader && hasLines) ? { after: [], oldLines: [], newLines: [] } : last;
  if (hunk !== last) hunks.push(hunk);

  const [mark = " ", text] = [line[0], line.slice(1)];
  if (isHeader) hunk.after.push(...[line.slice(2).trim()].filter(Boolean));
  else if (line.trim() === "*** End of File") Object.assign(hunk, { atEnd: true });
  else if (!" +-".includes(mark))
    throw new Fault("invalid", `Each line of an update must start with a space, + or -. This does not: ${line}`);
  else {
    if (mark !== "+") hunk.oldLines.push(text);
    if (mark !== "-") hunk.newLines.push(text);
  }
}

/** Reads the format of OpenCode's `patch` tool, which GPT models use in place of `edit` and `write`. */
export function parsePatch(text: string): FileChange[] {
  const lines = text.split(/\r?\n/);
  const start = lines.findIndex((line) => line.trim() === "*** Begin Patch");
  const end = lines.findLastIndex((line) => line.trim() === "*** End Patch");
  if (start === -1 || end < start)
    throw new Fault("invalid", "A patch goes between the lines *** Begin Patch and *** End Patch.");

  const sections: { verb: string; path: string; body: string[] }[] = [];
  for (const line of lines.slice(start + 1, end)) {
    const [, verb, path] = FILE.exec(line) ?? [];
    const section = sections.at(-1);
    if (verb && path) sections.push({ verb, path, body: [] });
    else if (section) section.body.push(line);
    else if (line.trim()) throw new Fault("invalid", `This line of the patch belongs to no file: ${line}`);
  }
  if (sections.length === 0) throw new Fault("invalid", "The patch changes no file.");

  return sections.map(({ verb, path, body }): FileChange => {
    while (body.at(-1) === "") body.pop();
    if (verb === "Delete") return { path, remove: true };
    if (verb === "Add") return { path, content: body.map((line) => `${line.replace(/^\+/, "")}\n`).join("") };
    const moveTo = /^\*\*\* Move to: *(.+?) *$/.exec(body[0] ?? "")?.[1];
    const hunks: Hunk[] = [];
    for (const line of body.slice(moveTo ? 1 : 0)) addLine(hunks, line);
    return { path, moveTo, hunks };
  });
}
