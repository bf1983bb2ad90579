import { basename } from "node:path";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { imageTypeOf } from "#core/images.ts";
import { toStorableText } from "#core/input.ts";
import { filePath } from "#core/shown.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { sharesOf, storeFile } from "#engine/runs/shown.ts";
import { readBytes } from "#engine/tools/files.ts";
import { missingPathError } from "#engine/tools/missing.ts";
import { pathField } from "#engine/tools/paths.ts";
import { refuseLinkToUnreadable } from "#engine/tools/readable.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { mask } from "#platform/record/mask.ts";
import { maskFile } from "./mask-file.ts";

const MAX_SHARED_FILES = 20;

async function typeOf(name: string, bytes: Buffer): Promise<string> {
  const { lookup } = await import("mime-types");
  // The table knows .ts and .mts only as video.
  const byName = /\.[cm]?tsx?$/.test(name) ? "text/plain" : lookup(name);
  return imageTypeOf(bytes) ?? (byName || (bytes.includes(0) ? "application/octet-stream" : "text/plain"));
}

const oneLine = (text: string): string =>
  mask(toStorableText(text))
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim();

const shareFile = tool({
  name: "share_file",
  description: "Show people a screenshot, report or other file, beside your reply and in the pull request.",
  needs: "read",
  ordered: true,
  input: z.object({ path: pathField, caption: z.string().max(300).optional() }),
  async run(context, { path, caption }) {
    const { db, run, attempt, urls } = context;
    await refuseLinkToUnreadable(context, path);
    const found = await readBytes(await sandboxOf(context), path);
    if (!found) throw await missingPathError(context, path);
    const name = oneLine(basename(path));
    const bytes = maskFile(path, found);
    const mime = await typeOf(name, bytes);

    const file = await db.$transaction(async (tx) => {
      const where = { id: run.id, attempt: attempt.number };
      const shares = sharesOf(await tx.run.findUniqueOrThrow({ where, select: { files: true } }));
      if (shares.length >= MAX_SHARED_FILES)
        throw new AppError("too_large", `A run can share ${MAX_SHARED_FILES} files. Put the rest in one archive.`);
      const stored = await storeFile(tx, run.id, name, mime, bytes);
      const share = { ...stored, ...(caption && { caption: oneLine(caption) }) };
      await tx.run.update({ where, data: { files: [...shares, share] }, select: { id: true } });
      return stored;
    });
    return {
      output: `Shared ${name} (${bytes.length} bytes) at ${urls.public}${filePath(run.id, file.id)}. It is listed beside your reply.`,
      details: { files: [file] },
    };
  },
});

export const fileTools = ({ workspace }: RunContext): Tool[] => (workspace ? [shareFile] : []);
