// Files are opened inside the sandbox, so a link cannot lead out of it.
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ReadResult } from "./protocol.ts";

const MAX_NAMES = 50_000;
const MAX_LINKS = 40;

export function read(path: string, maxBytes: number): ReadResult {
  const stats = fs.statSync(path);
  if (stats.isDirectory()) {
    const entries = fs.readdirSync(path, { withFileTypes: true }).slice(0, MAX_NAMES);
    return { kind: "folder", names: entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")) };
  }
  if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
  return stats.size > maxBytes
    ? { kind: "large", size: stats.size }
    : { kind: "file", base64: fs.readFileSync(path, "base64") };
}

export function write(path: string, base64: string, modeOf?: string): void {
  // Opening a named pipe would block this process forever.
  if (fs.statSync(path, { throwIfNoEntry: false })?.isFIFO()) throw new Error(`${path} is not a regular file`);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, base64, { encoding: "base64", mode: modeOf ? fs.statSync(modeOf).mode : undefined });
}

export function realPath(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  const folder = realPath(dirname(path), links);
  const last = join(folder, basename(path));
  const dangles = links < MAX_LINKS && fs.lstatSync(last, { throwIfNoEntry: false })?.isSymbolicLink();
  return dangles ? realPath(resolve(folder, fs.readlinkSync(last)), links + 1) : last;
}
