import { posix } from "node:path";
import type { SyntaxNode } from "unbash";
import { resolvePath, UNKNOWN } from "./expansion.ts";
import { type Findings, MAX_NESTING, nestingLimitError } from "./findings.ts";
import { recogniseCommand } from "./programs/index.ts";
import { factsAt, rememberFacts } from "./repository.ts";
import { changeVariables } from "./variables.ts";

/** The state of one shell process. A subshell gets a copy. */
export interface ShellState {
  cwd: string;
  /** The folder that `cd -` and `popd` return to. */
  previous: string;
  /** The variables whose values are known for certain. */
  variables: ReadonlyMap<string, string>;
  /** `$1`, `$2` and so on, where they are known. */
  positional?: readonly string[];
  functions: ReadonlyMap<string, { node: SyntaxNode; source: string }>;
}

/** The context in which a command is analysed. */
export interface ShellContext {
  findings: Findings;
  shell: ShellState;
  /** The source text that the syntax tree's positions refer to. */
  source: string;
  stdin: string;
  depth: number;
  /** The number of enclosing `for` loops. */
  loops: number;
  /** True inside a runner, such as `npx`. */
  incidental: boolean;
  /** Analyses shell source, and returns what it prints. */
  script(source: string, place: ShellContext): string;
  /** Analyses a node of the syntax tree, and returns what it prints. */
  walk(node: SyntaxNode, place: ShellContext): string;
}

export function nestedContext(place: ShellContext): ShellContext {
  if (place.depth >= MAX_NESTING) throw nestingLimitError();
  return { ...place, depth: place.depth + 1 };
}

export const subshellContext = (place: ShellContext, cwd = place.shell.cwd): ShellContext => ({
  ...place,
  shell: { ...place.shell, cwd },
});

/** Detects a project's own script, after which nothing about the repo is certain. */
const mayBeScript = (word: string, index: number): boolean =>
  word.endsWith(".sh") || (index === 0 && (word.includes(UNKNOWN) || word.indexOf("/") > 0));

function changeFolder(shell: ShellState, program: string, [operand]: string[]): void {
  const { cwd, previous } = shell;
  const target = operand ?? (program === "cd" ? "~" : "-");
  shell.cwd = target === "-" ? previous : resolvePath(cwd, target);
  shell.previous = program === "popd" ? UNKNOWN : cwd;
}

/** Records what one command does, including the commands that it starts. Returns what it prints. */
export function invoke(words: string[], place: ShellContext, typed?: string): string {
  const { findings, shell, stdin } = place;
  const [first, ...rest] = words;
  findings.countCommand([...words, stdin, shell.cwd]);
  if (first === undefined) return "";

  const program = posix.basename(first);
  const { name, known, args, cwd } = recogniseCommand(program, rest, shell.cwd);
  const spellings = [[name, ...args.words].join(" "), ...(typed ? [typed] : [])];
  const command = { words, text: words.join(" "), spellings, incidental: place.incidental };
  const count = findings.commands.push(command);
  changeVariables(shell, words, stdin);
  if (/^(cd|pushd|popd)$/.test(first)) {
    changeFolder(shell, first, args.operands);
    command.incidental = true;
    return "";
  }

  const written = known.writes?.(args, stdin, cwd) ?? [];
  for (const path of written) findings.writes.push({ path: findings.countText(resolvePath(cwd, path)), by: name });
  for (const path of known.edits?.(args, stdin, cwd) ?? written) findings.addFile("edit", cwd, path);
  for (const path of known.reads?.(args, stdin, cwd) ?? []) findings.addFile("read", cwd, path);
  const search = known.searchesFolders?.(args, stdin, cwd);
  if (search) findings.searches.push({ program: name, words: args.words, cwd, ...search });
  const act = typeof known.act === "function" ? known.act(args, stdin, cwd) : known.act;
  const facts = factsAt(findings, cwd);
  if (act) findings.acts.push({ act, by: name, args, cwd, facts });
  const repoAfter = known.repoAfter?.(args, stdin, cwd);
  if (repoAfter)
    rememberFacts(findings, { folder: resolvePath(cwd, repoAfter.folder ?? "."), facts: repoAfter.facts ?? {} });
  if (words.slice(0, 2).some(mayBeScript)) findings.repository = undefined;

  const inside = (): ShellContext => ({
    ...nestedContext(known.sameShell ? place : subshellContext(place, cwd)),
    incidental: place.incidental || known.role === "runner",
  });
  const outputs = Array.from(known.runs?.(args, stdin, cwd) ?? [], (inner) => invoke(inner, inside()));
  const script = known.script?.(args, stdin, cwd);
  if (script && script !== UNKNOWN) {
    const inner = { ...inside(), stdin: script === stdin ? UNKNOWN : stdin };
    if (!known.sameShell)
      Object.assign(inner.shell, { variables: new Map(), positional: known.scriptArguments?.(args, stdin, cwd) });
    outputs.push(place.script(findings.countText(script), inner));
  }

  // Only a system program counts as a wrapper. A program in the checkout could do anything, whatever its name.
  const wraps = known.role === "wrapper" && findings.commands.length > count && /^(\/usr)?(\/bin\/)?[^/]+$/.test(first);
  if (wraps) command.incidental = true;
  return (wraps ? outputs.join("") : known.prints?.(args, stdin, cwd, facts)) ?? (first === "pwd" ? cwd : UNKNOWN);
}
