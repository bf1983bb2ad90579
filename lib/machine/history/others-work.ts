import { BOT_EMAIL } from "#machine/git/constants.ts";
import type { SnapshotRow } from "./rows.ts";
import type { Store } from "./store.ts";

const MAX_REPLAYED_COMMITS = 50;

/** Returns the tree that `onto` has once the change from `from` to `to` is merged into it. Conflicts keep their marks. */
async function applyChange(store: Store, onto: string, from: string, to: string): Promise<string> {
  const commit = async (tree: string, ...options: string[]): Promise<string> =>
    String(await store.git(["commit-tree", "-m", "side", ...options, `${tree}^{tree}`])).trim();
  const parent = await commit(from);
  const sides = await Promise.all([onto, to].map((tree) => commit(tree, "-p", parent)));
  const { bytes } = await store.read(["merge-tree", "--write-tree", ...sides], 100);
  // git before 2.38 cannot merge without a checkout.
  return /^[0-9a-f]{40,64}\b/.exec(String(bytes))?.[0] ?? onto;
}

/**
 * Returns the files as the run found them, plus what it took in from other people by a pull, a merge or a rebase. A diff
 * from there shows the run's own work alone.
 */
export async function withOthersWork(store: Store, start: SnapshotRow, end: SnapshotRow): Promise<string> {
  let tree = start.before;
  if (!start.head || !end.head || start.head === end.head) return tree;
  const log = async (...args: string[]): Promise<string[]> =>
    String(await store.git(["log", ...args]))
      .split("\n")
      .filter(Boolean);

  if (start.mergeBase && end.mergeBase && start.mergeBase !== end.mergeBase)
    tree = await applyChange(store, tree, start.mergeBase, end.mergeBase);

  // Every commit that is made in a sandbox has the bot as its committer.
  const range = [end.head, `^${start.head}`, ...(end.mergeBase ? [`^${end.mergeBase}`] : [])];
  const theirs = (await log("--reverse", "--topo-order", "--min-parents=1", "--no-merges", "--format=%H %ce", ...range))
    .map((line) => line.split(" "))
    .flatMap(([commit = "", committer]) => (committer === BOT_EMAIL ? [] : commit));
  for (const commit of theirs.slice(0, MAX_REPLAYED_COMMITS))
    tree = await applyChange(store, tree, `${commit}^`, commit);
  return tree;
}
