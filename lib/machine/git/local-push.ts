// Pushes to a repo on this machine, which a user may be working in, without changing their files or dropping their
// commits. If the branch cannot be moved safely, the push goes to a pending ref, which the mirror shows as the branch.

import { fileURLToPath } from "node:url";
import { AppError, messageOf } from "#core/errors.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { isLocal } from "./address.ts";
import { BOT_EMAIL, HEADS } from "./constants.ts";
import { git, isAncestor } from "./git.ts";
import { isZeroId, type RefUpdate } from "./push-request.ts";
import { fetchObjects, listRefs } from "./remote.ts";

export const PENDING_REF_PREFIX = "refs/switchboard/pending/";

/** A repo can be configured to update its working tree on a push. This option turns that off. */
const RECEIVER = "--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack";

export function localPathOf(url: string): string | undefined {
  if (url.startsWith("file:///")) return fileURLToPath(url);
  return isLocal(url) ? url : undefined;
}

/** Returns the refs as agents see them: a branch points to its pending ref until the user has merged that ref. */
export async function withPendingPushes(folder: string, refs: Map<string, string>): Promise<Map<string, string>> {
  const seen = new Map(refs);
  for (const [ref, pending] of refs) {
    if (!ref.startsWith(PENDING_REF_PREFIX)) continue;
    seen.delete(ref);
    const branch = HEADS + ref.slice(PENDING_REF_PREFIX.length);
    const tip = refs.get(branch);
    if (tip && tip !== pending && !(await isAncestor(folder, pending, tip))) seen.set(branch, pending);
  }
  return seen;
}

async function hasPersonsCommits(folder: string, tip: string, without: string[]): Promise<boolean> {
  const committers = String(
    await git(folder, ["log", "--no-show-signature", "--format=<%ce>", tip, "--not", ...without]),
  );
  return committers.split("\n").some((line) => line && line !== `<${BOT_EMAIL}>`);
}

const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuote(word));

async function worktreeOf(path: string, branch: string): Promise<string | undefined> {
  const worktrees = String(await git(path, ["worktree", "list", "--porcelain"])).split("\n\n");
  const found = worktrees.find((lines) => lines.split("\n").includes(`branch ${HEADS}${branch}`));
  return found && /^worktree (.+)/.exec(found)?.[1];
}

/** Explains how to get the pending commits. The command names the folder and branch, so it works from anywhere. */
async function howToGet(folder: string, path: string, branch: string, tip: string, pushed: string): Promise<string> {
  const worktree = await worktreeOf(path, branch);
  const pending = PENDING_REF_PREFIX + branch;
  // A merge would bring back the commits that the agent has amended or rebased.
  const isRewritten = !(await isAncestor(folder, tip, pushed)) && !(await hasPersonsCommits(folder, tip, [pushed]));
  const command = isRewritten
    ? `git rebase --autostash --onto ${pending} ${tip.slice(0, 12)} ${branch}`
    : `git switch ${branch} && git merge --ff --no-edit ${pending}`;
  const reason = worktree ? "is checked out" : "has work of yours that the agent has not seen";
  return `${branch} ${reason}, so the push went to ${pending} and your files were not touched. Get the commits with \`cd ${quote(worktree ?? path)} && ${command}\``;
}

/** Pushes from the mirror in `folder` to the repo at `path`. Returns a warning if the push went to the pending ref. */
export async function pushLocally(
  folder: string,
  path: string,
  { from, to, ref }: RefUpdate,
  signal: AbortSignal,
): Promise<string | undefined> {
  const branch = ref.slice(HEADS.length);
  const pendingRef = PENDING_REF_PREFIX + branch;
  const remote = { folder, url: path, env: {} };
  const { refs } = await listRefs(remote, [ref, pendingRef], signal);
  const tip = refs.get(ref);
  if (tip && tip !== from) await fetchObjects(remote, [...refs.values()], signal);
  if ((await withPendingPushes(folder, refs)).get(ref) !== (isZeroId(from) ? undefined : from))
    throw new AppError("conflict", "The branch has changed meanwhile. Fetch it, and push again.");

  function push(...refspecs: string[]): Promise<unknown> {
    const leases = [ref, pendingRef].map((name) => `--force-with-lease=${name}:${refs.get(name) ?? ""}`);
    const flags = ["--quiet", "--atomic", "--no-follow-tags", RECEIVER, ...leases];
    return git(folder, ["push", ...flags, "--", path, ...refspecs], { signal });
  }

  if (!tip || tip === from || !(await hasPersonsCommits(folder, tip, [from, to]))) {
    try {
      await push(`${to}:${ref}`, ...(refs.has(pendingRef) ? [`:${pendingRef}`] : []));
      return undefined;
    } catch (error) {
      // git's own check covers every worktree, and cannot race with a person who switches branches.
      if (!tip || !messageOf(error).includes("branch is currently checked out")) throw error;
    }
  }
  await push(`${to}:${pendingRef}`);
  return howToGet(folder, path, branch, tip, to);
}
