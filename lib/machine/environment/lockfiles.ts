import { LRUCache } from "lru-cache";
import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";

/** Lockfiles, and the manifests that stand in for one where there is none. */
const LOCKFILE =
  /[\t/]([^/]*[.-]lock(b|file|\.json|\.ya?ml|\.toml)?|npm-shrinkwrap\.json|go\.(sum|mod)|(requirements|constraints)([^/]*|\/[^/]+)\.txt|package\.json|pyproject\.toml|setup\.(py|cfg)|pom\.xml|Cargo\.toml|Gemfile|Pipfile|go\.work|pnpm-workspace\.yaml|[^/]+\.gradle(\.kts)?)$/;

/** Every new workspace asks, and a large repo has tens of thousands of names to go through. */
const lists = new LRUCache<string, readonly string[], string>({
  max: 200,
  async fetchMethod(commit, _stale, { context: folder }) {
    const lines = String(await git(folder, ["ls-tree", "-rz", commit])).split("\0");
    // A slice of the listing would keep all of it in memory.
    return structuredClone(lines.filter((line) => LOCKFILE.test(line)));
  },
  ignoreFetchAbort: true,
});

/** Lists the files that decide the dependencies of the commit with this id. Two with the same list install the same. */
export function listLockfiles({ folder }: Mirror, commit: string): Promise<readonly string[]> {
  return lists.forceFetch(commit, { context: folder });
}

/** Whether a commit may need other dependencies than the default branch, whose own are installed by the setup. */
export async function hasOwnDependencies(mirror: Mirror, commit: string): Promise<boolean> {
  const [own, usual] = await Promise.all([commit, mirror.head].map((id) => listLockfiles(mirror, id)));
  return String(own) !== String(usual);
}
