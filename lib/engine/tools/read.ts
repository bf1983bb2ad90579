import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { firstBytes } from "#core/cut.ts";
import { decodeText, encodingOf } from "#core/encoding.ts";
import { AppError } from "#core/errors.ts";
import { imageTypeOf } from "#core/images.ts";
import type { ToolResult } from "#core/tool.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { prepareImage } from "#platform/record/prepare-image.ts";
import { readPath } from "./files.ts";
import { missingPathError } from "./missing.ts";
import { MAX_BYTES, MAX_LINES, withNote } from "./output.ts";
import { pathField } from "./paths.ts";
import { refuseLinkToUnreadable } from "./readable.ts";
import { isBinary, isUtf32 } from "./text-file.ts";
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
    const start = firstBytes(Buffer.from(wanted[0] ?? ""), MAX_BYTES).toString();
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

function readText(bytes: Buffer, offset?: number, limit?: number): ToolResult {
  const result = readLineRange(decodeText(bytes), offset, limit);
  if (encodingOf(bytes) !== "utf-8" || isUtf8(bytes)) return result;
  const note = "This file is not UTF-8, so some bytes are shown as U+FFFD. Only the shell can change it.";
  return { ...result, output: `${result.output}\n\n[${note}]` };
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
    if (!found) throw await missingPathError(context, path);
    if (found.kind === "folder") return { output: readLineRange(found.names.join("\n"), offset, limit).output };

    const bytes = Buffer.from(found.base64, "base64");
    if (bytes.toString("latin1", 0, 5) === "%PDF-" && (isBinary(bytes) || !isUtf8(bytes)))
      throw new AppError("invalid", `${path} is a PDF, which this tool cannot read. Extract its text with the shell.`);
    if (!isBinary(bytes)) return readText(bytes, offset, limit);
    if (imageTypeOf(bytes))
      return { output: `An image of ${bytes.length} bytes.`, images: [await prepareImage(bytes, path)] };
    throw new AppError(
      "invalid",
      isUtf32(bytes)
        ? `${path} is UTF-32 text, which this tool cannot read. Convert it with iconv.`
        : `${path} is a binary file of ${bytes.length} bytes. If it is UTF-16 with no byte-order mark, convert it with iconv.`,
    );
  },
});
