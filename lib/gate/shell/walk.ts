import { type Command, type For, forEachChild, type Redirection, type SyntaxNode, type Word } from "unbash";
import { Unreadable } from "./findings.ts";
import { deeper, forked, invoke, type Place } from "./invoke.ts";
import { type Expander, resolvePath, textOf, UNKNOWN, wordsOf } from "./words.ts";

/** A longer loop is looked at once, with its variable unknown. */
const MAX_LOOP_WORDS = 8;

function expander(place: Place): Expander {
  const { cwd, variables } = place.shell;
  return {
    variable: (name) => variables.get(name) ?? (name === "PWD" ? cwd : UNKNOWN),
    output: (script) => (script ? walk(script, deeper(forked(place))) : UNKNOWN),
    search: (part) => void walk(part, place),
  };
}

const expand = (word: Word, place: Place): string[] =>
  word.parts ? wordsOf(word.parts, expander(place)) : [word.value];

/** Notes the files that are written, and answers the place with its new input. */
function redirect(redirects: readonly Redirection[], place: Place): Place {
  let { stdin } = place;
  for (const node of redirects) {
    if (node.type === "HereDoc") {
      const body = node.body.parts ? textOf(node.body.parts, expander(place)) : node.body.text;
      stdin = node.operator === "<<-" ? body.replace(/^\t+/gm, "") : body;
      continue;
    }
    const target = node.target ? expand(node.target, place).join(" ") : UNKNOWN;
    if (node.type === "HereString") stdin = `${target}\n`;
    else if (node.operator === "<" || node.operator === "<&") stdin = UNKNOWN;
    else if (node.operator !== ">&" || !/^(\d+-?|-)$/.test(target))
      place.findings.writes.push({ path: resolvePath(place.shell.cwd, target), by: `${node.operator} ${target}` });
  }
  return { ...place, stdin };
}

function command(node: Command, outer: Place): string {
  for (const item of node.prefix) if (item.type === "Assignment") walk(item, outer);
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
    if (word.type === "Word") return expand(word, outer);
    walk(word, outer);
    return word.text;
  });
  const place = redirect(node.redirects, outer);
  const { shell } = place;
  const [name = ""] = words;
  const { functions } = shell;
  const body = functions.get(name);
  if (!body) {
    const output = invoke(words, place, place.source.slice(node.pos, node.end));
    return node.redirects.some(divertsOutput) ? UNKNOWN : output;
  }
  // While a function is being read its name is taken out, so recursion ends.
  place.findings.spend([...words, ...functions.keys()]);
  shell.functions = new Map([...functions].filter(([other]) => other !== name));
  const output = walk(body.node, { ...deeper(place), source: body.source });
  shell.functions = functions;
  // `git() { git "$@"; }` hands its arguments on, so the name is still read as a program's.
  invoke(words, { ...forked(place), incidental: true });
  return output;
}

const divertsOutput = ({ operator, descriptor }: Redirection): boolean =>
  operator.includes(">") && (descriptor?.type !== "FileDescriptor" || descriptor.value === 1);

/** For what may or may not run: if it moves, nobody knows where the shell is afterwards. */
function perhaps(node: SyntaxNode, place: Place, cwd?: string): void {
  const inner = forked(place, cwd);
  const from = inner.shell.cwd;
  walk(node, inner);
  if (inner.shell.cwd !== from) place.shell.cwd = UNKNOWN;
  place.shell.functions = inner.shell.functions;
}

function loop({ name, wordlist = [], body }: For, place: Place): void {
  const words = wordlist.flatMap((word) => expand(word, place));
  const { shell } = place;
  const { variables } = shell;
  const unrolls = words.length > 0 && words.length <= MAX_LOOP_WORDS && variables.size < 2;
  for (const word of unrolls ? words : [UNKNOWN]) {
    shell.variables = new Map([...variables, [name.value, word]]);
    walk(body, deeper(place));
  }
  shell.variables = variables;
}

/** Notes all that a piece of the tree may do. Answers what it prints, as far as that is known. */
export function walk(node: SyntaxNode, place: Place): string {
  const { shell } = place;
  switch (node.type) {
    case "Script": {
      const [error] = node.errors ?? [];
      const source = node.source ?? place.source;
      // Text with an unknown part may well parse once that part is filled in.
      if (error && !(place.depth > 0 && source.includes(UNKNOWN))) {
        const line = source.slice(0, error.pos).split("\n").length;
        throw new Unreadable(
          "shell:syntax",
          `The command does not parse: ${error.message}, on line ${line}. Fix it and try again.`,
        );
      }
      return node.commands.map((statement) => walk(statement, { ...place, source })).join("");
    }
    case "CompoundList":
      return node.commands.map((statement) => walk(statement, place)).join("");
    case "Statement":
      return walk(node.command, node.background ? forked(place) : place);
    case "Command":
      return command(node, place);
    case "Pipeline":
      if (node.commands.length === 1) return node.commands.map((only) => walk(only, place)).join("");
      place.findings.pipelines.push(node.commands.map(({ pos, end }) => place.source.slice(pos, end)).join(" | "));
      return node.commands.reduce((stdin, stage) => walk(stage, { ...forked(place), stdin }), place.stdin);
    case "AndOr": {
      const start = shell.cwd;
      for (const [index, operand] of node.commands.entries()) {
        if (node.operators[index - 1] !== "||") walk(operand, place);
        else perhaps(operand, place, shell.cwd === start ? start : UNKNOWN);
      }
      return UNKNOWN;
    }
    case "Redirected":
      return walk(node.command, redirect(node.redirects, place));
    case "BraceGroup":
      return walk(node.body, deeper(place));
    case "Subshell":
    case "Coproc":
      return walk(node.body, deeper(forked(place)));
    case "CommandExpansion":
    case "ProcessSubstitution":
    case "ArithmeticCommandExpansion":
      return expander(place).output(node.script);
    case "Function":
      place.findings.spend([...shell.functions.keys()]);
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
      forEachChild(node, (child) =>
        "clause" in node && child === node.clause
          ? walk(child, deeper(place))
          : perhaps(child, deeper(place), node.type === "Case" ? cwd : undefined),
      );
      return UNKNOWN;
    }
    case "Assignment":
      if (shell.variables.has(node.name)) shell.variables = new Map([...shell.variables, [node.name, UNKNOWN]]);
  }
  forEachChild(node, (child) => walk(child, place));
  return UNKNOWN;
}
