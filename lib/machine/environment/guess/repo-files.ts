import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { isAppError, messageOf } from "#core/errors.ts";
import { hasFields } from "#core/fields.ts";
import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";

/** The files whose content the guesses read. For any other file, they only ask whether it exists. */
const READ =
  /(^|\/)(\.(nvmrc|tool-versions|sdkmanrc|(node|python|go|ruby|java)-version)|\.?mise\.toml|mise\/config\.toml|\.?devcontainer\.json|package\.json|pnpm-(lock|workspace)\.yaml|pyproject\.toml|Pipfile|go\.(mod|work)|rust-toolchain(\.toml)?|Gemfile|pom\.xml|build\.gradle(\.kts)?)$/;

/** Manifests in these folders belong to samples and to other people's code. */
const NOT_A_PROJECT =
  /^(\..*|_.*|node_modules|vendor|third[_-]party|(examples?|samples?|demos?|docs?|website|templates?|fixtures?|tests?|testdata|e2e|bench(es|marks?)?|fuzz|scripts|tools))$/i;

const MAX_DEPTH = 3;
const MAX_FILES_READ = 300;
const MAX_PROJECTS = 5;
/** The server parses these files itself, and does nothing else meanwhile. */
const MAX_FILE_CHARACTERS = 500_000;

/** Returns the value at a path of keys in parsed JSON or TOML, or undefined if there is none. */
export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((outer, key) => (hasFields(outer) && Object.hasOwn(outer, key) ? outer[key] : undefined), value);
}

export function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = valueAt(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

export function keysAt(value: unknown, ...keys: string[]): string[] {
  const found = valueAt(value, ...keys);
  return hasFields(found) ? Object.keys(found) : [];
}

/** The files near the top of a repo's default branch. A folder is a relative path, and the top one is ".". */
export class RepoFiles {
  /** One sentence for each file that could not be parsed. */
  readonly problems: Set<string> = new Set();
  private readonly texts: ReadonlyMap<string, string>;
  private pathsByName?: Map<string, string[]>;

  constructor(texts: ReadonlyMap<string, string>) {
    this.texts = texts;
  }

  has(folder: string, name: string): boolean {
    return this.texts.has(posix.join(folder, name));
  }

  /** Returns undefined if the file is missing or too long. */
  text(folder: string, name: string): string | undefined {
    const path = posix.join(folder, name);
    const text = this.texts.get(path);
    if (!text || text.length <= MAX_FILE_CHARACTERS) return text?.replace(/\r\n?/g, "\n");
    this.problems.add(`${path} has more than 500,000 characters, so it was skipped.`);
    return undefined;
  }

  /** Returns the start of a file that may be long, such as a lockfile. */
  start(folder: string, name: string): string {
    return this.texts.get(posix.join(folder, name))?.slice(0, 10_000) ?? "";
  }

  /** Returns undefined if the file is missing or invalid. */
  parse(folder: string, name: string, parser: (text: string) => unknown): unknown {
    const text = this.text(folder, name);
    try {
      return text ? parser(text) : undefined;
    } catch (error) {
      const [reason = ""] = messageOf(error).split("\n");
      this.problems.add(`${posix.join(folder, name)} cannot be read, so it was skipped: ${reason.slice(0, 200)}`);
      return undefined;
    }
  }

  json(folder: string, name: string): unknown {
    return this.parse(folder, name, JSON.parse);
  }

  toml(folder: string, name: string): unknown {
    return this.parse(folder, name, parseToml);
  }

  /** Returns the outermost folders below the top that have one of these files. */
  foldersWith(names: readonly string[]): string[] {
    // Each language asks, and a large repo has tens of thousands of paths.
    this.pathsByName ??= Map.groupBy(this.texts.keys(), (path) => path.slice(path.lastIndexOf("/") + 1));
    const folders = names
      .flatMap((name) => this.pathsByName?.get(name) ?? [])
      .map((path) => posix.dirname(path))
      .filter((folder) => !folder.split("/").some((part) => NOT_A_PROJECT.test(part)));
    const distinct = new Set(folders);
    return [...distinct]
      .filter((folder) => !distinct.has(posix.dirname(folder)))
      .sort()
      .slice(0, MAX_PROJECTS);
  }

  /** Returns the top folder if it has one of these manifests, and otherwise the folders below it that do. */
  projects(manifests: readonly string[]): string[] {
    return manifests.some((name) => this.has(".", name)) ? ["."] : this.foldersWith(manifests);
  }
}

export async function loadRepoFiles(mirror: Mirror): Promise<RepoFiles> {
  const depthOf = (path: string): number => path.split("/").length;
  const paths = String(await git(mirror.folder, ["ls-tree", "-rz", "--name-only", mirror.head]))
    .split("\0")
    .filter((path) => path && depthOf(path) <= MAX_DEPTH && !path.includes("\n"));
  const wanted = paths.filter((path) => READ.test(path)).sort((a, b) => depthOf(a) - depthOf(b));
  const files = (texts?: ReadonlyMap<string, string>): RepoFiles =>
    new RepoFiles(new Map(paths.map((path) => [path, texts?.get(path) ?? ""])));
  try {
    return files(wanted.length > 0 ? await readFiles(mirror, wanted.slice(0, MAX_FILES_READ)) : undefined);
  } catch (error) {
    if (!isAppError(error) || error.code !== "too_large") throw error;
    const unread = files();
    unread.problems.add(`${error.message} The guesses were made without reading them.`);
    return unread;
  }
}
