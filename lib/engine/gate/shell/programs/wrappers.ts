import { shellQuote } from "#core/shell-quote.ts";
import { UNKNOWN } from "../expansion.ts";
import { substituteMark } from "../findings.ts";
import type { Arguments } from "../options.ts";
import { optionPaths, type Program, type Programs, wrapper } from "./program.ts";

function afterAssignments({ operands }: Arguments): string[][] {
  const start = operands.findIndex((word) => !/^(\w+=|-$)/.test(word));
  return start === -1 ? [] : [operands.slice(start)];
}

/** Returns the script that a shell runs. `+o name` and `+x` are options too, so they are rewritten with a dash. */
function shellScript(args: Arguments, stdin: string): string | undefined {
  const [first, ...rest] = args.operands;
  if (first?.startsWith("+")) return ["sh", `-${first.slice(1)}`, ...rest].map(shellQuote).join(" ");
  if (args.has("-c")) return first;
  return first === undefined || first === "-" || first === "/dev/stdin" || args.has("-s") ? stdin : undefined;
}

function* xargs(args: Arguments, stdin: string): Iterable<string[]> {
  if (args.operands.length === 0) return;
  // xargs has its own quoting rules, so input with quotes or backslashes counts as unknown.
  const input = args.has("-a --arg-file") || /['"\\]/.test(stdin) ? UNKNOWN : stdin;
  const [mark] = args.values("-I -i --replace");
  if (mark === undefined) yield [...args.operands, ...input.split(/\s+/).filter(Boolean)];
  else for (const line of input.split("\n").filter(Boolean)) yield substituteMark(args.operands, mark || "{}", line);
}

const shell: Program = {
  valued: "-o -O --rcfile --init-file",
  inOrder: true,
  unless: "-n --version",
  role: "wrapper",
  script: shellScript,
  reads: (args) => (args.has("-c -s") ? [] : args.operands.slice(0, 1)),
  scriptArguments: (args) => args.operands.slice(args.has("-c") ? 2 : args.has("-s") ? 0 : 1),
};

const commandOption: Program = {
  valued: "-c --command -s --shell -g -G",
  role: "wrapper",
  script: (args) => args.values("-c --command")[0],
};

/** Programs whose job is to start another program. */
export const WRAPPERS: Programs = {
  "sh bash dash ash": shell,
  // These shells have syntax that Bash lacks. Appending UNKNOWN keeps a parse error from refusing the script.
  "zsh ksh": { ...shell, script: (args, stdin) => shellScript(args, stdin)?.concat(`\n#${UNKNOWN}`) },
  eval: { inOrder: true, role: "wrapper", sameShell: true, script: (args) => args.operands.join(" ") },
  "source .": {
    role: "wrapper",
    sameShell: true,
    reads: (args) => args.operands.slice(0, 1),
    script: (args, stdin) => (args.operands[0] === "/dev/stdin" ? stdin : undefined),
  },
  trap: { inOrder: true, role: "wrapper", script: ({ operands }) => (operands.length > 1 ? operands[0] : undefined) },
  "command builtin": { ...wrapper(), unless: "-v -V", sameShell: true },
  exec: wrapper("-a"),
  env: {
    ...wrapper("-u --unset -C --chdir -S --split-string -a --argv0"),
    chdir: "-C --chdir",
    runs: (args) => (args.has("-S --split-string") ? [] : afterAssignments(args)),
    script: (args) =>
      args.values("-S --split-string").map((text) => ["env", text, ...args.operands.map(shellQuote)].join(" "))[0],
  },
  "sudo doas": {
    ...wrapper("-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t"),
    unless: "-l --list",
    chdir: "-D --chdir",
    runs: afterAssignments,
  },
  "cross-env": { ...wrapper(), runs: afterAssignments },
  dotenv: wrapper("-e -v -f"),
  direnv: { subcommands: { exec: wrapper("", 1) } },
  mise: {
    subcommands: {
      "exec x": {
        role: "wrapper",
        runs: ({ words }) => (words.includes("--") ? [words.slice(words.indexOf("--") + 1)] : []),
      },
    },
  },
  "su script": commandOption,
  timeout: wrapper("-s --signal -k --kill-after", 1),
  time: { ...wrapper("-f --format -o --output"), writes: optionPaths("-o --output") },
  "nohup setsid unbuffer chronic busybox caffeinate fakeroot": wrapper(),
  nice: wrapper("-n --adjustment"),
  ionice: wrapper("-c --class -n --classdata"),
  stdbuf: wrapper("-i -o -e --input --output --error"),
  "chrt taskset": wrapper("", 1),
  "strace ltrace": wrapper("-e -o -p -s -u -E -P"),
  "xvfb-run": wrapper("-n -s -e -f -p -w --server-args --server-num"),
  flock: {
    ...wrapper("-w --wait --timeout -E --conflict-exit-code"),
    runs: ({ operands: [, ...rest] }) => [
      /^(-c|--command)$/.test(rest[0] ?? "") ? ["sh", "-c", ...rest.slice(1)] : rest,
    ],
  },
  watch: { valued: "-n --interval", inOrder: true, role: "wrapper", script: (args) => args.operands.join(" ") },
  xargs: {
    ...wrapper("-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars"),
    glued: "-i -e -l",
    runs: xargs,
    reads: optionPaths("-a --arg-file"),
  },
};
