import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";

/** Lockfiles, and the manifests that stand in for one where there is none. */
const LOCKFILE =
  /[\t/]([^/]*[.-]lock(b|file|\.json|\.ya?ml|\.toml)?|npm-shrinkwrap\.json|go\.(sum|mod)|(requirements|constraints)([^/]*|\/[^/]+)\.txt|package\.json|pyproject\.toml|setup\.(py|cfg)|pom\.xml|Cargo\.toml|Gemfile|Pipfile|go\.work|pnpm-workspace\.yaml|[^/]+\.gradle(\.kts)?)$/;

/** Lists the files that decide a commit's dependencies. Two commits with the same list install the same. */
export async function listLockfiles({ folder }: Mirror, commit: string): Promise<string[]> {
  return String(await git(folder, ["ls-tree", "-rz", commit]))
    .split("\0")
    .filter((line) => LOCKFILE.test(line));
}
