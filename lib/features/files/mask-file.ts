import { isUtf8 } from "node:buffer";
import { decodeText, encodingOf } from "#core/encoding.ts";
import { AppError } from "#core/errors.ts";
import { mask } from "#platform/record/mask.ts";

/** Returns a file with the server's secrets masked. A file that holds none is returned byte for byte. */
export function maskFile(name: string, bytes: Buffer): Buffer {
  const isText = encodingOf(bytes) !== "utf-8" || (isUtf8(bytes) && !bytes.includes(0));
  const text = isText ? decodeText(bytes) : bytes.toString("latin1");
  const masked = mask(text);
  if (masked === text) return bytes;
  if (isText) return Buffer.from(masked);
  if (!bytes.includes(0)) return Buffer.from(masked, "latin1");
  throw new AppError("forbidden", `${name} holds a secret, and masking it would damage a binary file.`);
}
