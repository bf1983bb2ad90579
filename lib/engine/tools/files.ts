import { AppError, isAppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { ReadResult } from "#machine/sandbox/exec/protocol.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { absolutePath } from "./paths.ts";

const MAX_FILE_BYTES = 16 * MIB;

const tooLarge = (what: string): AppError =>
  new AppError(
    "too_large",
    `${what} bytes, and this tool takes up to ${MAX_FILE_BYTES / MIB} MiB. Use the shell for it.`,
  );

export async function readPath(
  sandbox: Sandbox,
  path: string,
): Promise<Exclude<ReadResult, { kind: "large" }> | undefined> {
  const found = await sandbox.call("read", { path: absolutePath(path), maxBytes: MAX_FILE_BYTES }).catch((error) => {
    if (!isAppError(error) || error.code !== "not_found") throw error;
    return undefined;
  });
  if (found?.kind !== "large") return found;
  throw tooLarge(`${path} is ${found.size}`);
}

export function requireWritable(path: string, bytes: Buffer): void {
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(`${path} would be ${bytes.length}`);
}

/** Returns a file's content, or undefined if it does not exist. */
export async function readBytes(sandbox: Sandbox, path: string): Promise<Buffer | undefined> {
  const found = await readPath(sandbox, path);
  if (found?.kind === "folder") throw new AppError("invalid", `${path} is a folder.`);
  return found && Buffer.from(found.base64, "base64");
}

export async function writeBytes(sandbox: Sandbox, path: string, bytes: Buffer, modeOf?: string): Promise<void> {
  await sandbox.call("write", {
    path: absolutePath(path),
    base64: bytes.toString("base64"),
    modeOf: modeOf && absolutePath(modeOf),
  });
}
