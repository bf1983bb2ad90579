import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { messageOf } from "#core/errors.ts";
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

  constructor(texts: ReadonlyMap<string, string>) {
    this.texts = texts;
  }

  has(folder: string, name: string): boolean {
    return this.texts.has(posix.join(folder, name));
  }

  text(folder: string, name: string): string | undefined {
    return this.texts.get(posix.join(folder, name))?.replace(/\r\n?/g, "\n");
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
    const folders = [...this.texts.keys()]
      .filter((path) => names.includes(posix.basename(path)))
      .map((path) => posix.dirname(path))
      .filter((folder) => !folder.split("/").some((part) => NOT_A_PROJECT.test(part)));
    return [...new Set(folders)]
      .filter((folder) => !folders.includes(posix.dirname(folder)))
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
  const texts = wanted.length > 0 ? await readFiles(mirror, wanted.slice(0, MAX_FILES_READ)) : undefined;
  return new RepoFiles(new Map(paths.map((path) => [path, texts?.get(path) ?? ""])));
}
