import { type For, forEachChild, type SyntaxNode } from "unbash";
import { analyseCommand, applyRedirects, createExpander, expandWord } from "./command.ts";
import { UNKNOWN } from "./expansion.ts";
import { UnreadableCommandError } from "./findings.ts";
import { nestedContext, type ShellContext, type ShellState, subshellContext } from "./invoke.ts";
import { assignVariable, forgetChangedVariables } from "./variables.ts";

/** A loop over more words than this is analysed once, with its variable unknown. */
const MAX_LOOP_WORDS = 8;

/** Syntax that only arranges commands or names files. */
const PLAIN_SYNTAX = new Set<SyntaxNode["type"]>([
  ...(["Script", "CompoundList", "Statement", "Command", "Pipeline", "AndOr", "Negation", "Redirected"] as const),
  ...(["BraceGroup", "Subshell", "If", "Elif", "For", "Glob", "Literal", "ProcessSubstitution"] as const),
]);

/** Analyses code that may or may not run. If it changes directory, the working directory becomes unknown. */
function walkConditional(node: SyntaxNode, place: ShellContext, cwd?: string): void {
  const inner = subshellContext(place, cwd);
  const from = inner.shell.cwd;
  const { repository } = place.findings;
  walk(node, inner);
  if (place.findings.repository !== repository) place.findings.repository = undefined;
  if (inner.shell.cwd !== from) place.shell.cwd = UNKNOWN;
  forgetChangedVariables(place.shell, inner.shell);
  place.shell.functions = inner.shell.functions;
  place.shell.positional = inner.shell.positional;
}

function loop({ name, wordlist = [], body }: For, place: ShellContext): void {
  const words = wordlist.flatMap((word) => expandWord(word, place));
  const { shell } = place;
  // The variables that programs read, such as PATH, have capitals.
  if (/[A-Z]/.test(name.value)) place.findings.opaque ??= `for ${name.value}`;
  const before = { ...shell };
  const unrolls = words.length > 0 && words.length <= MAX_LOOP_WORDS && place.loops < 2;
  for (const word of unrolls ? words : [UNKNOWN]) {
    assignVariable(shell, name.value, word);
    walk(body, { ...nestedContext(place), loops: place.loops + 1 });
  }
  forgetChangedVariables(shell, before);
}

/** Records everything that a syntax node may do. Returns what it prints, as far as that is known. */
export function walk(node: SyntaxNode, place: ShellContext): string {
  const { shell } = place;
  place.findings.countText("");
  if (!PLAIN_SYNTAX.has(node.type)) place.findings.opaque ??= place.source.slice(node.pos, node.end);
  switch (node.type) {
    case "Script": {
      const [error] = node.errors ?? [];
      const source = node.source ?? place.source;
      // A nested script with an unknown part may be valid once that part is filled in.
      if (error && !(place.depth > 0 && source.includes(UNKNOWN))) {
        const line = source.slice(0, error.pos).split("\n").length;
        throw new UnreadableCommandError(
          "shell:syntax",
          `The command does not parse: ${error.message}, on line ${line}. Fix it and try again.`,
        );
      }
      return node.commands.map((statement) => walk(statement, { ...place, source })).join("");
    }
    case "CompoundList":
      return node.commands.map((statement) => walk(statement, place)).join("");
    case "Statement":
      return walk(node.command, node.background ? subshellContext(place) : place);
    case "Command":
      return analyseCommand(node, place);
    case "Pipeline":
      if (node.commands.length === 1) return node.commands.map((only) => walk(only, place)).join("");
      place.findings.pipelines.push(node.commands.map(({ pos, end }) => place.source.slice(pos, end)).join(" | "));
      return node.commands.reduce((stdin, stage) => walk(stage, { ...subshellContext(place), stdin }), place.stdin);
    case "AndOr": {
      const start = shell.cwd;
      let afterFirst: ShellState | undefined;
      for (const [index, operand] of node.commands.entries()) {
        if (node.operators[index - 1] !== "||") walk(operand, place);
        else walkConditional(operand, place, shell.cwd === start ? start : UNKNOWN);
        afterFirst ??= { ...shell };
      }
      forgetChangedVariables(shell, afterFirst ?? shell);
      return UNKNOWN;
    }
    case "Redirected":
      return walk(node.command, applyRedirects(node.redirects, place));
    case "BraceGroup":
      return walk(node.body, nestedContext(place));
    case "Subshell":
    case "Coproc":
      return walk(node.body, nestedContext(subshellContext(place)));
    case "CommandExpansion":
    case "ProcessSubstitution":
    case "ArithmeticCommandExpansion":
      return createExpander(place).output(node.script);
    case "Function":
      place.findings.countCommand([...shell.functions.keys()]);
      shell.functions = new Map([...shell.functions, [node.name.value, { node: node.body, source: place.source }]]);
      return "";
    case "For":
      loop(node, place);
      return UNKNOWN;
    case "If":
    case "While":
    case "Case":
    case "Select":
    case "ArithmeticFor": {
      const { cwd } = shell;
      if (node.type === "Select") assignVariable(shell, node.name.value, UNKNOWN);
      forEachChild(node, (child) =>
        "clause" in node && child === node.clause
          ? walk(child, nestedContext(place))
          : walkConditional(child, nestedContext(place), node.type === "Case" ? cwd : undefined),
      );
      return UNKNOWN;
    }
  }
  forEachChild(node, (child) => walk(child, place));
  return UNKNOWN;
}
