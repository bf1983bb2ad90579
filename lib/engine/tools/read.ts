import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_IMAGE_SIZE } from "#core/images.ts";
import type { ToolResult } from "#core/tool.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { readPath } from "./files.ts";
import { MAX_BYTES, MAX_LINES, withNote } from "./output.ts";
import { pathField } from "./paths.ts";
import { refuseLinkToUnreadable } from "./readable.ts";
import { tool } from "./tool.ts";

/** Returns as many whole lines as fit, starting at line `offset`. */
export function readLineRange(text: string, offset = 1, limit = MAX_LINES): ToolResult {
  if (text === "") return { output: "(empty)" };
  const all = text.replace(/\n$/, "").split("\n");
  const startLine = Math.max(1, Math.floor(offset));
  if (startLine > all.length)
    throw new AppError("invalid", `Offset ${startLine} is past the end, at line ${all.length}.`);

  const wanted = all.slice(startLine - 1, startLine - 1 + Math.min(Math.ceil(limit) || MAX_LINES, MAX_LINES));
  let bytes = 0;
  const overflow = wanted.findIndex((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes > MAX_BYTES;
  });
  if (overflow === 0) {
    const start = Buffer.from(wanted[0] ?? "").toString("utf8", 0, MAX_BYTES);
    return {
      output: withNote(start, `Line ${startLine} is cut: it is ${bytes - 1} bytes. Use the shell for the rest.`),
      details: { startLine, lines: 1 },
    };
  }
  const shown = overflow === -1 ? wanted : wanted.slice(0, overflow);
  const end = startLine + shown.length - 1;
  const note =
    end < all.length ? `\n\n[Lines ${startLine} to ${end} of ${all.length}. Use offset ${end + 1} to go on.]` : "";
  return { output: shown.join("\n") + note, details: { startLine, lines: shown.length } };
}

export const read = tool({
  name: "read",
  description: "Read a file or list a folder",
  needs: "read",
  workspace: true,
  input: z.object({ path: pathField, offset: z.number().optional(), limit: z.number().nonnegative().optional() }),
  async run(context, { path, offset, limit }) {
    await refuseLinkToUnreadable(context, path);
    const found = await readPath(await sandboxOf(context), path);
    if (!found) throw new AppError("not_found", `There is no file ${path}.`);
    if (found.kind === "folder") return { output: readLineRange(found.names.join("\n"), offset, limit).output };

    const bytes = Buffer.from(found.base64, "base64");
    if (!bytes.subarray(0, 8000).includes(0)) return readLineRange(new TextDecoder().decode(bytes), offset, limit);
    const mime = imageTypeOf(bytes);
    if (!mime) throw new AppError("invalid", `${path} is a binary file of ${bytes.length} bytes.`);
    if (bytes.length > MAX_IMAGE_BYTES)
      throw new AppError(
        "too_large",
        `${path} is an image of more than ${MAX_IMAGE_SIZE}. Scale a copy down, and read that.`,
      );
    return { output: `An image of ${bytes.length} bytes.`, images: [{ mime, data: found.base64 }] };
  },
});
