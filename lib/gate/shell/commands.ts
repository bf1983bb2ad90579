import { basename } from "node:path";
import { forEachChild, parse, type SyntaxNode, type Word } from "unbash";

/** A word's value, or undefined where only the shell will know it. */
export type Argument = string | undefined;

export interface SimpleCommand {
  program: string;
  args: Argument[];
}

export interface Analysis {
  commands: SimpleCommand[];
  /** The files that redirects write. */
  writes: Argument[];
  error?: string;
}

const EXPANSIONS = new Set([
  "SimpleExpansion",
  "ParameterExpansion",
  "CommandExpansion",
  "ArithmeticExpansion",
  "ProcessSubstitution",
]);

function isCertain(node: SyntaxNode): boolean {
  let certain = !EXPANSIONS.has(node.type);
  forEachChild(node, (child) => {
    certain &&= isCertain(child);
  });
  return certain;
}

const valueOfWord = (word: Word | undefined): Argument => (word && isCertain(word) ? word.value : undefined);

function addCommand(analysis: Analysis, [name, ...args]: Argument[]): void {
  if (name === undefined) return;
  const program = basename(name);
  analysis.commands.push({ program, args });
  if (["env", "timeout", "nohup", "command", "exec"].includes(program)) {
    addCommand(analysis, args.slice(args.findIndex((arg) => !/^(-|\d|\w+=)/.test(arg ?? ""))));
  }
  const script = ["sh", "bash"].includes(program) && /^-\w*c/.test(args[0] ?? "") ? args[1] : undefined;
  if (script) visit(analysis, parse(script));
}

function visit(analysis: Analysis, node: SyntaxNode): void {
  if (node.type === "Script") analysis.error ??= node.errors?.[0]?.message;
  if (node.type === "Redirect" && [">", ">>", ">|", "&>", "&>>"].includes(node.operator))
    analysis.writes.push(valueOfWord(node.target));
  if (node.type === "Command") {
    addCommand(analysis, [
      valueOfWord(node.name),
      ...node.args.map((arg) => (arg.type === "Word" ? valueOfWord(arg) : undefined)),
    ]);
  }
  forEachChild(node, (child) => visit(analysis, child));
}

/** Every simple command that a line of shell may run. */
export function analyse(source: string): Analysis {
  const analysis: Analysis = { commands: [], writes: [] };
  visit(analysis, parse(source));
  return analysis;
}
