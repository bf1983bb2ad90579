import { z } from "zod";
import { decodeText } from "#core/encoding.ts";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { unifiedDiff } from "./diff.ts";
import { readBytes, requireWritable, writeBytes } from "./files.ts";
import { applyHunks } from "./hunks.ts";
import { missingPathError } from "./missing.ts";
import { absolutePath, pathField } from "./paths.ts";
import { refuseLinksToProtected } from "./readable.ts";
import { applyReplacements } from "./replace.ts";
import { withSearchTimeout } from "./search-timeout.ts";
import { decodeForChange, encodeText, replaceContent } from "./text-file.ts";
import { type ToolContext, tool } from "./tool.ts";

const MAX_FILES = 500;
const MAX_TOTAL_CHARACTERS = 64 * MIB;

const lines = z.array(z.string());

const fileChange = z.object({
  path: pathField,
  edits: z.array(z.object({ oldText: z.string(), newText: z.string(), all: z.boolean().optional() })).optional(),
  hunks: z
    .array(z.object({ after: lines, oldLines: lines, newLines: lines, atEnd: z.boolean().optional() }))
    .optional(),
  /** The full content of a new file. */
  content: z.string().optional(),
  remove: z.boolean().optional(),
  moveTo: pathField.optional(),
});

export type FileChange = z.output<typeof fileChange>;

type Planned = FileChange & { before: string; after: string; bytes: Buffer };

async function plan(context: ToolContext, change: FileChange): Promise<Planned> {
  const { path, edits, hunks, content, remove, moveTo = path } = change;
  const sandbox = await sandboxOf(context);
  const old = await readBytes(sandbox, path);
  if (absolutePath(moveTo) !== absolutePath(path) && (await readBytes(sandbox, moveTo)))
    throw new AppError("conflict", `${moveTo} exists, and moving ${path} there would replace it. Remove it first.`);
  if (content !== undefined) {
    const file = replaceContent(old, content, path);
    return { ...change, before: file.before, after: file.text, bytes: encodeText(file) };
  }
  if (!old) throw await missingPathError(context, path);
  if (remove) return { ...change, before: decodeText(old), after: "", bytes: Buffer.alloc(0) };
  if (!edits?.length && !hunks?.length) {
    if (!change.moveTo) throw new AppError("invalid", `No change to ${path} is given.`);
    return { ...change, before: "", after: "", bytes: old };
  }
  const { text: before, encoding } = decodeForChange(old, path);
  const after = withSearchTimeout(before, path, () => {
    const replaced = applyReplacements(before, edits ?? [], path);
    return hunks?.length ? applyHunks(replaced, hunks, path) : replaced;
  });
  return { ...change, before, after, bytes: encodeText({ text: after, encoding }) };
}

const writtenPaths = (changes: FileChange[]): string[] =>
  changes.filter(({ remove }) => !remove).map(({ path, moveTo = path }) => moveTo);

/** Refuses two changes to one file, even through a link. Each starts from the original, so one would be lost. */
async function requireDistinct(sandbox: Sandbox, changes: FileChange[]): Promise<void> {
  const named = changes.flatMap(({ path, moveTo = path }) => [...new Set([path, moveTo].map(absolutePath))]);
  const written = writtenPaths(changes).map(absolutePath);
  const real = written.length > 1 ? await sandbox.call("resolve", { paths: written }) : [];
  if ([named, real].some((paths) => new Set(paths).size < paths.length))
    throw new AppError("invalid", "Two changes name the same file, or links to it. Merge them into one.");
}

/** Computes every change before any is written, so that an invalid change leaves all files untouched. */
async function planAll(context: ToolContext, changes: FileChange[]): Promise<Planned[]> {
  await requireDistinct(await sandboxOf(context), changes);
  const planned = [];
  let characters = 0;
  for (const change of changes) {
    const file = await plan(context, change);
    characters += Math.max(file.before.length, file.bytes.length);
    if (characters > MAX_TOTAL_CHARACTERS)
      throw new AppError("too_large", `One edit takes up to ${MAX_TOTAL_CHARACTERS / MIB} MiB of files. Split it up.`);
    requireWritable(file.path, file.bytes);
    planned.push(file);
  }
  return planned;
}

export const edit = tool({
  name: "edit",
  description: "Change one file, or several",
  needs: "write",
  workspace: true,
  input: z.union([z.object({ changes: z.array(fileChange).min(1).max(MAX_FILES) }), fileChange]),
  async run(context, input) {
    const sandbox = await sandboxOf(context);
    const changes = "changes" in input ? input.changes : [input];
    const removed = changes.filter(({ remove, moveTo }) => remove || moveTo).map(({ path }) => path);
    const [planned] = await Promise.all([
      planAll(context, changes),
      refuseLinksToProtected(context, "edit", writtenPaths(changes), removed),
    ]);
    for (const { path, bytes, remove, moveTo = path } of planned) {
      const moves = absolutePath(moveTo) !== absolutePath(path);
      if (!remove) await writeBytes(sandbox, moveTo, bytes, moves ? path : undefined);
      if (remove || moves) await sandbox.call("remove", { path: absolutePath(path) });
    }
    return {
      output: planned
        .map(
          ({ path, remove, moveTo }) => `${remove ? "Removed" : "Edited"} ${path}${moveTo ? `, now ${moveTo}` : ""}.`,
        )
        .join("\n"),
      details: { diff: unifiedDiff(planned) },
    };
  },
});
