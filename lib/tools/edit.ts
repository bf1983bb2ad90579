import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { Fault } from "#core/errors.ts";
import { tool } from "#core/tool.ts";
import type { Sandbox } from "#sandbox/sandbox.ts";
import { sandboxOf } from "#workspace/workspace.ts";
import { diffOf } from "./diff.ts";
import { readBytes, writeText } from "./files.ts";
import { absolutePath, pathField } from "./paths.ts";
import { applyHunks, applyReplacements } from "./replace.ts";

const lines = z.array(z.string());

const fileChange = z.object({
  path: pathField,
  edits: z.array(z.object({ oldText: z.string(), newText: z.string(), all: z.boolean().optional() })).optional(),
  hunks: z
    .array(z.object({ after: lines, oldLines: lines, newLines: lines, atEnd: z.boolean().optional() }))
    .optional(),
  /** The whole of a new file. */
  content: z.string().optional(),
  remove: z.boolean().optional(),
  moveTo: pathField.optional(),
});

export type FileChange = z.output<typeof fileChange>;

async function plan(sandbox: Sandbox, change: FileChange): Promise<FileChange & { before: string; after: string }> {
  const { path, edits, hunks, content, remove } = change;
  const bytes = await readBytes(sandbox, path);
  const before = bytes?.toString() ?? "";
  const { moveTo = path } = change;
  if (absolutePath(moveTo) !== absolutePath(path) && (await readBytes(sandbox, moveTo)))
    throw new Fault("conflict", `${moveTo} exists, and moving ${path} there would replace it. Remove it first.`);
  if (content !== undefined) return { ...change, before, after: content };
  if (!bytes) throw new Fault("not_found", `There is no file ${path}.`);
  if (remove) return { ...change, before, after: "" };
  if (!isUtf8(bytes))
    throw new Fault("invalid", `${path} is not UTF-8, so an edit would damage it. Use the shell for it.`);
  const replaced = applyReplacements(before, edits ?? [], path);
  return { ...change, before, after: hunks?.length ? applyHunks(replaced, hunks, path) : replaced };
}

export const edit = tool({
  name: "edit",
  description: "Change one file, or several",
  needs: "write",
  workspace: true,
  input: z.union([z.object({ changes: z.array(fileChange).min(1) }), fileChange]),
  async run({ run }, input) {
    const sandbox = await sandboxOf(run);
    const changes = "changes" in input ? input.changes : [input];
    const paths = changes.flatMap(({ path, moveTo }) => [...new Set([path, moveTo ?? path].map(absolutePath))]);
    if (new Set(paths).size < paths.length)
      throw new Fault("invalid", "Two changes name the same file. Merge them into one.");
    // Every change is worked out before any is written, so a bad one leaves all the files as they were.
    const planned = await Promise.all(changes.map((change) => plan(sandbox, change)));

    for (const { path, after, remove, moveTo = path } of planned) {
      const moves = absolutePath(moveTo) !== absolutePath(path);
      if (!remove) await writeText(sandbox, moveTo, after, moves ? path : undefined);
      if (remove || moves) await sandbox.call("remove", { path: absolutePath(path) });
    }
    return {
      output: planned
        .map(
          ({ path, remove, moveTo }) => `${remove ? "Removed" : "Edited"} ${path}${moveTo ? `, now ${moveTo}` : ""}.`,
        )
        .join("\n"),
      details: { diff: planned.map(({ path, before, after, moveTo }) => diffOf(path, before, after, moveTo)).join("") },
    };
  },
});
