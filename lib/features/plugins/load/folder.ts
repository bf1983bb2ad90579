import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { newId } from "#core/ids.ts";

const MAX_FILES = 20_000;
const MAX_BYTES = 256 * MIB;
const MAX_TEXT_BYTES = MIB / 2;

/** Git history and files that hold credentials are never read or copied. */
const LEFT_OUT = /^(\.git|\.env(\..*)?|\.npmrc|\.netrc)$/;

interface Entry {
  kind: "file" | "link";
  size: number;
  mode: number;
  changed: number;
}

/** Builds a folder unless it exists. It is filled under a temporary name, so it is never seen half-built. */
export async function buildOnce(folder: string, fill: (draft: string) => Promise<void>): Promise<string> {
  if (existsSync(folder)) return folder;
  const draft = `${folder}.${newId("draft")}`;
  try {
    await fs.mkdir(draft, { recursive: true });
    await fill(draft);
    await fs.rename(draft, folder).catch((error) => existsSync(folder) || Promise.reject(error));
    return folder;
  } finally {
    await fs.rm(draft, { recursive: true, force: true });
  }
}

/** A plugin's files. They are only read as data, and symlinks are never followed out of the folder. */
export class PluginFolder {
  private readonly root: string;
  private readonly entries = new Map<string, Entry>();
  private readonly withheld = new Set<string>();
  private bytes = 0;

  private constructor(root: string) {
    this.root = root;
  }

  static async open(path: string): Promise<PluginFolder> {
    const folder = new PluginFolder(await fs.realpath(path));
    await folder.scan("");
    return folder;
  }

  private async scan(under: string): Promise<void> {
    for (const name of (await fs.readdir(join(this.root, under))).sort()) {
      if (LEFT_OUT.test(name)) continue;
      const path = posix.join(under, name);
      const found = await fs.lstat(join(this.root, path));
      const { size, mode, ctimeMs: changed } = found;
      if (found.isDirectory()) await this.scan(path);
      else if (found.isFile() || found.isSymbolicLink())
        this.entries.set(path, { kind: found.isFile() ? "file" : "link", size, mode, changed });
      this.bytes += size;
      if (this.entries.size > MAX_FILES || this.bytes > MAX_BYTES)
        throw new AppError("setup", `a plugin may have up to ${MAX_FILES} files and ${MAX_BYTES / MIB} MiB`);
    }
  }

  /**
   * Lists the file at this path, or the files under it. Throws on a symlink to a folder, whose files would be missed.
   */
  async filesIn(path: string): Promise<string[]> {
    const start = posix.join(path, "/").replace(/^\.\/$/, "");
    const found = [...this.entries].filter(([name]) => `${name}/`.startsWith(start));
    for (const [name, { kind }] of found) {
      const isNear = kind === "link" && !name.slice(start.length).includes("/");
      if (isNear && (await fs.stat(join(this.root, name))).isDirectory())
        throw new AppError("setup", `${name} is a link to a folder. Put the folder itself there`);
    }
    return found.map(([name]) => name);
  }

  async text(path: string): Promise<string> {
    const real = await fs.realpath(join(this.root, path));
    const entry = real.startsWith(`${this.root}/`) ? this.entries.get(real.slice(this.root.length + 1)) : undefined;
    if (!entry) throw new AppError("setup", `${path} leads out of the plugin. Put the file itself there`);
    if (entry.size > MAX_TEXT_BYTES) throw new AppError("setup", `${path} is larger than ${MAX_TEXT_BYTES / 1024} KiB`);
    const bytes = await fs.readFile(real);
    if (!isUtf8(bytes)) throw new AppError("setup", `${path} is not UTF-8 text`);
    return new TextDecoder().decode(bytes);
  }

  /**
   * Parses a JSON settings file, or returns undefined if it does not exist. Settings can contain a credential, so the
   * file is excluded from the sandbox's copy.
   */
  async settings(path: string): Promise<unknown> {
    if (!this.entries.has(posix.normalize(path))) return undefined;
    this.withheld.add(await fs.realpath(join(this.root, path)));
    const text = await this.text(path);
    const errors: ParseError[] = [];
    const value = parse(text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (!first) return value;
    const line = text.slice(0, first.offset).split("\n").length;
    throw new AppError("setup", `${path}:${line}: this is not JSON (${printParseErrorCode(first.error)})`);
  }

  /** Makes a copy that any sandbox can read and that does not change during a run. Returns the copy's path. */
  copyInto(parent: string): Promise<string> {
    const kept = [...this.entries].filter(([path]) => !this.withheld.has(join(this.root, path)));
    return buildOnce(join(parent, hash("sha256", JSON.stringify([this.root, kept])).slice(0, 20)), async (draft) => {
      for (const [path, { kind, mode }] of kept) {
        const [from, to] = [join(this.root, path), join(draft, path)];
        await fs.mkdir(dirname(to), { recursive: true });
        if (kind === "link") await fs.symlink(await fs.readlink(from), to);
        else await fs.copyFile(from, to).then(() => fs.chmod(to, mode & 0o100 ? 0o755 : 0o644));
      }
    });
  }
}
