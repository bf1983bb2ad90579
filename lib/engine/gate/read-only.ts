// Which shell commands are known to only read. Plan mode allows nothing else, and checkpoints skip them.
import { WORKSPACE } from "#core/constants.ts";
import { asFields } from "#core/fields.ts";
import type { ToolCall } from "./policy.ts";
import { analyseShell } from "./shell/analyse.ts";
import { UNKNOWN } from "./shell/expansion.ts";
import { Findings } from "./shell/findings.ts";

/** No argument makes one of these write a file or start a program. */
const ALWAYS_READING = new Set([
  ..."cat cmp comm cut diff egrep grep head jq nl od tac tail tr wc".split(" "),
  ..."basename cd df dirname du ls popd pushd pwd readlink realpath stat".split(" "),
  ..."echo false sleep true type which".split(" "),
]);

type Check = (args: readonly string[]) => boolean;

const without =
  (option: RegExp): Check =>
  (args) =>
    !args.some((arg) => option.test(arg));

const isOption = (arg: string): boolean => arg.startsWith("-");

const GIT_READING = new Set([
  ..."blame cat-file describe diff for-each-ref grep log ls-files ls-tree".split(" "),
  ..."merge-base rev-list rev-parse shortlog show show-ref status".split(" "),
]);

function gitReads([verb = "", ...args]: readonly string[]): boolean {
  if (verb === "--no-pager") return gitReads(args);
  if (verb === "-C") return gitReads(args.slice(1));
  if (/^(branch|tag|remote)$/.test(verb))
    return args.every((arg) => /^(-[arvl]+|--all|--list|--show-current)$/.test(arg));
  // git takes any unambiguous start of a long option.
  const isKnown = GIT_READING.has(verb) || (verb === "stash" && args[0] === "list");
  return isKnown && without(/^--(ou|op|ext-)/)(args) && (verb !== "grep" || without(/^-\w*O/)(args));
}

/** xargs adds arguments that we cannot see, so its program must be safe with any. */
function xargsReads([first = "", ...rest]: readonly string[]): boolean {
  if (/^-[nLPI]$/.test(first)) return xargsReads(rest.slice(1));
  return /^-([0r]+|[nLP]\d+|I.+)$/.test(first) ? xargsReads(rest) : ALWAYS_READING.has(first);
}

/** These only read if their arguments pass the check. */
const SOMETIMES_READING = new Map<string, Check>(
  Object.entries({
    git: gitReads,
    xargs: xargsReads,
    timeout: ([time = "", ...command]) => /^[\d.]+[smh]?$/.test(time) && programReads(command),
    find: without(/^-(delete|exec|ok|fls|fprint)/),
    rg: without(/^--(pre|hostname-bin)(=|$)/),
    sort: without(/^(-\w*o|--o|--co)/),
    tree: without(/^-\w*[oR]/),
    file: without(/^(-\w*C|--co)/),
    sed: ([quiet, script = "", ...files]) => quiet === "-n" && /^[\d,$;p ]+$/.test(script) && !files.some(isOption),
    // uniq writes to its second file, which a glob can also supply.
    uniq: (args) => /^(-[cdiu]+ )*([\w./][\w./-]* )?$/.test(args.map((arg) => `${arg} `).join("")),
    // These options name a variable, and the shell runs any command in its subscript.
    printf: ([format = ""]) => !/^-v|%[^a-z%]*[hljzt]*n/.test(format),
    test: without(/^-[vR]$/),
    "[": without(/^-[vR]$/),
  } satisfies Record<string, Check>),
);

function programReads([program = "", ...args]: readonly string[]): boolean {
  if (ALWAYS_READING.has(program)) return true;
  // A word whose value is not known could be any option.
  return !args.some((arg) => arg.includes(UNKNOWN)) && (SOMETIMES_READING.get(program)?.(args) ?? false);
}

/** Returns the first part of a shell command that may do more than read. */
export function findPossibleChange({ writes, commands, opaque }: Findings): string | undefined {
  // Even /tmp and /dev hold links into the checkout, and a file in /tmp can be a program's settings.
  const write = writes.find(({ path }) => path !== "/dev/null");
  return write?.by ?? commands.find(({ words }) => !programReads(words))?.text ?? opaque;
}

/** Whether a call is a shell command that plainly changes no file, and so needs no checkpoint. */
export function isReadOnlyCommand({ tool, input }: ToolCall): boolean {
  const { command } = asFields(input);
  if (tool !== "bash" || typeof command !== "string") return false;
  const shell = analyseShell(command, WORKSPACE);
  return shell instanceof Findings && findPossibleChange(shell) === undefined;
}
