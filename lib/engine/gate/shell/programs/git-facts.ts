// Tracks what git subcommands establish about a repo, for judging a later push in the same shell command.
import { isLocal } from "#machine/git/address.ts";
import { ORIGIN } from "#machine/git/proxy.ts";
import { resolvePath, UNKNOWN } from "../expansion.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "./program.ts";

type Leaves = NonNullable<Program["repoAfter"]>;

export const NEW_BRANCH = "-b -B -c -C --create --force-create --orphan";

/** `git checkout` also accepts a path, so only these names are assumed to be branches. */
const USUAL_BRANCH = /^(main|master|trunk|develop)$/;

export const onBranch = (branch?: string): ReturnType<Leaves> => ({ facts: { branch } });

function branchAfter(args: Arguments, isBranch: (name: string) => boolean): ReturnType<Leaves> {
  const [name = ""] = args.operands;
  const isPlain = !args.has("-d --detach -t --track") && /^\w/.test(name) && isBranch(name);
  return onBranch(args.values(NEW_BRANCH).at(-1) ?? (isPlain ? name : undefined));
}

export const afterSwitch: Leaves = (args) => branchAfter(args, () => true);

export const afterCheckout: Leaves = (args) => {
  const takesFiles = args.operands.length > 1 || args.words[0] === "--" || args.has("-p --patch");
  return takesFiles && !args.has(NEW_BRANCH) ? undefined : branchAfter(args, (name) => USUAL_BRANCH.test(name));
};

/** Handles `git branch -m`. With two names it may or may not rename the current branch, which becomes unknown. */
export const afterBranchRename: Leaves = ({ words, operands }) =>
  /^(-[mM]|--move)$/.test(words[0] ?? "")
    ? onBranch(words.length === 2 ? (operands[0] ?? words[1]) : undefined)
    : undefined;

export const afterTag: Leaves = (args) =>
  args.has("-a --annotate -m --message -s") ? { facts: { tagged: true } } : undefined;

export const afterRemoteSet: Leaves = ({ operands: [name, url] }) => ({ facts: { [`remote ${name}`]: url } });

/** Returns the folder that `git clone` creates when none is given. */
const folderFor = (url: string): string | undefined =>
  url
    .split(/[/:]/)
    .findLast((part) => part && part !== ".git")
    ?.replace(/\.git$/, "");

export const afterClone: Leaves = ({ operands: [url = UNKNOWN, folder = folderFor(url)] }, _stdin, cwd) =>
  folder ? { folder, facts: { "remote origin": isLocal(url) ? resolvePath(cwd, url) : url } } : undefined;

/** A new worktree shares the checkout's remotes, wherever it is created. */
export const afterWorktreeAdd: Leaves = ({ operands: [folder] }, _stdin, cwd) =>
  folder && !cwd.startsWith("/tmp") ? { folder, facts: { "remote origin": ORIGIN } } : undefined;
