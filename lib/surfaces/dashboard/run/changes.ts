import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { runId } from "#engine/runs/request.ts";
import { findStoredDiff, readChanges, readPatch, withCoders } from "#machine/history/changes.ts";
import { stepNumber } from "#machine/history/diff-command.ts";
import { type ChangedFile, listChangedFiles } from "#machine/history/files.ts";
import { findNewestSnapshot } from "#machine/history/rows.ts";
import { withStore } from "#machine/history/store.ts";
import { mask } from "#platform/record/mask.ts";
import { openRun } from "./reader.ts";

/** A larger file is listed without its lines, so that it cannot push the other files out of the diff. */
const TEXT_LIMIT = "512k";
const MAX_FILES = 1000;
const MAX_FILE_BYTES = 4 * MIB;

export interface RepoChanges {
  repo: string;
  base: string;
  files: ChangedFile[];
  diff: string;
  truncated: boolean;
  leavesOutOthers: boolean;
}

export const runChanges = command({
  name: "dashboard.changes",
  summary: "Read what a run, its branch or one of its calls changed, for each repo",
  internal: true,
  input: z.strictObject({ id: runId, scope: z.union([z.enum(["run", "branch"]), stepNumber]) }),
  async run(context, { id, scope }) {
    await openRun(context, id);
    const stored = await findStoredDiff(context.db, id, scope);
    if (stored) return { repos: [], stored };
    const repos = await readChanges(context, id, scope, async (store, comparison): Promise<RepoChanges> => {
      const { repo, base, leavesOutOthers } = comparison;
      const [files, { diff, truncated }] = await Promise.all([
        listChangedFiles(store, comparison, TEXT_LIMIT),
        readPatch(store, comparison, { textLimit: TEXT_LIMIT }),
      ]);
      const isCut = truncated || files.length > MAX_FILES;
      return { repo, base, leavesOutOthers, files: files.slice(0, MAX_FILES), diff, truncated: isCut };
    });
    return { repos, stored };
  },
});

export const changedFile = command({
  name: "dashboard.file",
  summary: "Read one version of a changed file, as text or in base64",
  internal: true,
  input: z.strictObject({
    id: runId,
    repo: z.string().max(4096),
    blob: z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/),
    as: z.enum(["text", "base64"]),
  }),
  async run(context, { id, repo, blob, as }) {
    await openRun(context, id);
    const snapshot = await findNewestSnapshot(context.db, { runId: { in: await withCoders(context.db, id) }, repo });
    const read =
      snapshot &&
      (await withStore(context, snapshot, (store) => store.read(["cat-file", "blob", blob], MAX_FILE_BYTES)));
    if (!read || read.code) throw new AppError("not_found", "The run has no such file.");
    if (read.code === null) throw new AppError("invalid", `It is larger than ${MAX_FILE_BYTES / MIB} MiB.`);
    // Latin-1 keeps every byte of an image, and still lets a secret in any other file be found.
    const content = mask(read.bytes.toString(as === "text" ? "utf8" : "latin1"));
    return { content: as === "text" ? content : Buffer.from(content, "latin1").toString("base64") };
  },
});
