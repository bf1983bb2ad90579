import { posix } from "node:path";
import { matchesWildcard } from "#core/wildcard.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import type { RunPolicy } from "../policy.ts";
import { UNKNOWN } from "../shell/expansion.ts";
import type { FileUse } from "../shell/findings.ts";

/** The most common of the file names that the built-in `.env` rule protects. */
const ENV_FILES = [".env", ".env.local", ".env.production"];

const isGlob = (path: string): boolean => /[*?]|\[[^[\]]+\]/.test(path);

/** Matches a glob as the shell does: a wildcard matches neither a slash nor a leading dot. */
function globMatches(glob: string, path: string): boolean {
  const [pieces, names] = [glob.split("/"), path.split("/")];
  return (
    pieces.length === names.length &&
    pieces.every((piece, index) => {
      const name = names[index] ?? "";
      return (
        (piece.startsWith(".") || !name.startsWith(".")) && matchesWildcard(piece.replace(/\[[^[\]]+\]/g, "?"), name)
      );
    })
  );
}

/**
 * Adds the files that each glob may match: those found in the sandbox, and those that a rule names. The latter are
 * needed because `gate check` has no sandbox, and because the command itself may create them.
 */
export function withGlobsExpanded(files: readonly FileUse[], { rules, repoRules, globs }: RunPolicy): FileUse[] {
  const named = [...rules, ...repoRules]
    .filter(({ tool, pattern }) => (tool === "read" || tool === "edit") && !isGlob(pattern))
    .map(({ pattern }) => absolutePath(pattern));
  return files.flatMap((file) => {
    if (!isGlob(file.path)) return [file];
    const secrets = ENV_FILES.map((name) => posix.join(posix.dirname(file.path), name));
    const guessed = [...secrets, ...named].filter((path) => globMatches(file.path, path));
    return [file, ...[...guessed, ...(globs?.get(file.path) ?? [])].map((path) => ({ ...file, path }))];
  });
}

/** Returns the globs that have no unknown parts, which the sandbox can expand. */
export const globsIn = (files: readonly FileUse[]): string[] => [
  ...new Set(files.map(({ path }) => path).filter((path) => isGlob(path) && !path.includes(UNKNOWN))),
];
