// `--attachments` names files on the client's machine, so the server asks the client for them.
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "#core/errors.ts";
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_IMAGE_SIZE, MAX_IMAGES } from "#core/images.ts";
import type { Invocation } from "./protocol.ts";

type Attachments = NonNullable<Invocation["attachments"]>;

function readImage(path: string): Attachments[number] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(stats ? "it is not a file" : "there is no such file");
  if (stats.size > MAX_IMAGE_BYTES) throw new Error(`an image may be up to ${MAX_IMAGE_SIZE}`);
  const bytes = readFileSync(path);
  const mime = imageTypeOf(bytes);
  if (!mime) throw new Error("it is not a PNG, JPEG, GIF or WebP image. Pipe a text file to stdin instead");
  return { name: basename(path).slice(-200), mime, data: bytes.toString("base64") };
}

/** Reads only paths that the person typed, whatever the server asks for. */
export function readAttachments(argv: readonly string[], paths: readonly string[]): Attachments {
  if (paths.length > MAX_IMAGES) throw new Error(`Attach at most ${MAX_IMAGES} images.`);
  return paths.map((path) => {
    try {
      if (!argv.some((word) => word === path || word.endsWith(`=${path}`))) throw new Error("it is not in the command");
      return readImage(path);
    } catch (error) {
      throw new Error(`Cannot attach ${path}: ${messageOf(error)}.`);
    }
  });
}
