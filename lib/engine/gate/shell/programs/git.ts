import { WORKSPACE } from "#core/constants.ts";
import { isUnder } from "#core/paths.ts";
import { shellQuote } from "#core/shell-quote.ts";
import type { Arguments } from "../options.ts";
import * as facts from "./git-facts.ts";
import { afterDashes, namedFiles, shownByDiff, shownByGrep, shownByLog } from "./git-files.ts";
import {
  currentFolder,
  fileListing,
  operands,
  operandsOrCurrentFolder,
  optionPaths,
  type Program,
  type Programs,
  wrapper,
} from "./program.ts";

const changes: Program = { writes: currentFolder };
const changesUnless = (unless: string, valued?: string): Program => ({ unless, valued, writes: currentFolder });

const movesHead: Program = { writes: currentFolder, repoAfter: () => facts.onBranch() };

const history: Program = {
  valued: "--output -S -G --grep -n",
  writes: optionPaths("--output"),
  prints: (args) => (args.has("--name-only") ? fileListing([]) : undefined),
};

const currentBranch =
  (option: string): NonNullable<Program["prints"]> =>
  (args, _stdin, _cwd, { branch }) =>
    args.has(option) && args.operands.every((word) => word === "HEAD") ? branch : undefined;

/** `git branch` and `git tag` only list refs, unless they are given a name or an option that changes one. */
const refs = (changing: string, lists: string): Program => ({
  valued: "-m --message --sort --format --points-at",
  unless: `-l --list --contains --no-contains --merged --no-merged ${lists}`,
  writes: (args) => (args.operands.length > 0 || args.has(changing) ? currentFolder() : []),
});

function configWrites(args: Arguments): string[] {
  const [first = "", ...rest] = args.operands;
  const sets = args.has("--unset --unset-all --remove-section") || (rest.length > 0 && first !== "get");
  if (!sets) return [];
  return args.has("-f --file") ? args.values("-f --file") : currentFolder();
}

/** Finds an alias that is defined and used in one command, as in `git -c alias.up=push up`. */
function alias(args: Arguments): { body: string; rest: string[] } | undefined {
  const [verb = "", ...rest] = args.operands;
  const prefix = `alias.${verb.toLowerCase()}=`;
  const setting = args.values("-c").findLast((value) => value.toLowerCase().startsWith(prefix));
  return setting === undefined ? undefined : { body: setting.slice(prefix.length), rest };
}

function aliasScript(args: Arguments): string | undefined {
  const found = alias(args);
  if (!found) return undefined;
  const others = args.values("-c").filter((value) => /^alias\./i.test(value) && !value.endsWith(`=${found.body}`));
  const command = found.body.startsWith("!")
    ? found.body.slice(1)
    : `git ${others.map((value) => `-c ${shellQuote(value)} `).join("")}${found.body}`;
  return [command, ...found.rest.map(shellQuote)].join(" ");
}

export const GIT: Programs = {
  "git hub": {
    valued: "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
    unless: "--version",
    chdir: "-C --work-tree --git-dir",
    role: "runner",
    script: aliasScript,
    subcommands: {
      "push send-pack": {
        valued: "-o --push-option --repo --receive-pack --exec --recurse-submodules",
        unless: "-h",
        act: "push",
      },
      subtree: {
        valued: "-P --prefix",
        subcommands: { push: { valued: "-P --prefix -m -b", act: "push" }, "add merge pull": changes },
      },
      lfs: { subcommands: { push: { act: "publish" } } },

      checkout: { ...changesUnless("-h", "-b -B --orphan"), repoAfter: facts.afterCheckout, edits: afterDashes },
      switch: { ...changesUnless("-h", facts.NEW_BRANCH), repoAfter: facts.afterSwitch },
      "symbolic-ref": {
        repoAfter: ({ operands }) => (operands.length > 1 ? facts.onBranch() : undefined),
        prints: currentBranch("--short"),
      },
      restore: {
        ...changesUnless("-h", "-s --source"),
        edits: (args) => (args.has("-S --staged") && !args.has("-W --worktree") ? [] : args.operands),
      },
      "reset merge pull cherry-pick revert am update-ref update-index read-tree filter-branch": changesUnless(
        "-h",
        "-m",
      ),
      "checkout-index": { valued: "--prefix", writes: (args) => [args.values("--prefix")[0] ?? "."] },
      init: { valued: "-b --initial-branch --template", writes: operandsOrCurrentFolder },
      commit: changesUnless("-h --dry-run", "-m --message -F --file -C -c"),
      "add stage": changesUnless("-h -n --dry-run"),
      rm: { ...changesUnless("-h -n --dry-run"), edits: (args) => (args.has("--cached") ? [] : args.operands) },
      mv: { ...changesUnless("-h -n --dry-run"), edits: operands, reads: (args) => args.operands.slice(0, -1) },
      clean: changesUnless("-h -n --dry-run -X", "-e"),
      apply: {
        writes: (args) =>
          args.has("--check --stat --numstat --summary") && !args.has("--apply") ? [] : currentFolder(),
      },
      rebase: {
        valued: "-x --exec --onto",
        repoAfter: ({ operands }) => (operands.length > 1 ? facts.onBranch() : undefined),
        unless: "-h",
        writes: currentFolder,
        script: (args) => args.values("-x --exec").join("\n"),
      },
      stash: { valued: "-m", writes: currentFolder, subcommands: { "list show create": {}, branch: movesHead } },
      branch: {
        ...refs("-u --set-upstream-to --unset-upstream -m", "-r -a"),
        repoAfter: facts.afterBranchRename,
        prints: currentBranch("--show-current"),
      },
      tag: { ...refs("-d --delete", "-n -v --verify"), repoAfter: facts.afterTag },
      config: {
        valued: "-f --file --type --default",
        unless: "--global --system --get --get-all --get-regexp --get-urlmatch -l --list",
        writes: configWrites,
      },
      remote: {
        subcommands: {
          "remove rm rename": changes,
          "add set-url": { ...changes, valued: "-t -m", repoAfter: facts.afterRemoteSet },
        },
      },
      notes: { subcommands: { "add append edit remove": changes } },
      "sparse-checkout": { subcommands: { "set add init disable": changes } },
      bisect: { subcommands: { "start good bad skip reset": movesHead, run: { ...wrapper(), writes: currentFolder } } },
      submodule: {
        subcommands: { "add deinit": changes, foreach: { inOrder: true, script: (args) => args.operands.join(" ") } },
      },
      worktree: {
        subcommands: {
          add: {
            valued: "-b -B --reason",
            writes: (args) => args.operands.slice(0, 1),
            repoAfter: facts.afterWorktreeAdd,
          },
        },
      },
      clone: {
        valued: "-b --branch --depth -o --origin -c --config --reference --filter -j",
        writes: (args) => [args.operands[1] ?? "."],
        repoAfter: facts.afterClone,
      },
      "format-patch": {
        valued: "-o --output-directory",
        unless: "--stdout",
        writes: (args) => [args.values("-o --output-directory")[0] ?? "."],
      },
      archive: { valued: "-o --output", writes: optionPaths("-o --output") },
      "diff show": { ...history, reads: shownByDiff },
      log: { ...history, reads: shownByLog },
      "blame annotate": { valued: "-L", reads: (args) => namedFiles(args) },
      "cat-file": { unless: "-e -t -s", reads: (args) => namedFiles(args) },
      grep: {
        valued: "-e -A -B -C",
        reads: shownByGrep,
        searchesFolders: (args) => ({ namesFiles: !args.has("-h --heading") }),
        prints: (args) => (args.has("-l --name-only") ? fileListing([]) : undefined),
      },
      "rev-parse": {
        prints(args, stdin, cwd, known) {
          if (!args.has("--show-toplevel")) return currentBranch("--abbrev-ref")(args, stdin, cwd, known);
          return isUnder(WORKSPACE, cwd) ? WORKSPACE : undefined;
        },
      },
      "ls-files": { prints: () => fileListing([]) },
    },
  },
};
