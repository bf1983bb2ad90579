import type { Assignment, Command, Redirection, Word } from "unbash";
import { type Expander, expandParts, expandQuotedParts, resolvePath, UNKNOWN } from "./expansion.ts";
import { invoke, nestedContext, type ShellContext, subshellContext } from "./invoke.ts";
import { assignVariable, forgetChangedVariables } from "./variables.ts";

export function createExpander(place: ShellContext): Expander {
  const { cwd, variables, positional } = place.shell;
  const lookUp = (name: string): string | undefined =>
    /^[1-9]$/.test(name) ? positional?.[Number(name) - 1] : name === "PWD" ? cwd : variables.get(name);
  return {
    countWords: (count) => place.findings.countWords(count),
    variable: (name) => place.findings.countText(lookUp(name) ?? UNKNOWN),
    output: (script) =>
      place.findings.countText(script ? place.walk(script, nestedContext(subshellContext(place))) : UNKNOWN),
    search: (part) => void place.walk(part, place),
  };
}

export function expandWord(word: Word, place: ShellContext): string[] {
  if (/^("\$@"|"\$\{@\}"|\$[@*])$/.test(word.text))
    return (place.shell.positional ?? [UNKNOWN]).map((argument) => place.findings.countText(argument));
  place.findings.countText(word.text);
  if (word.parts) return expandParts(word.parts, createExpander(place));
  place.findings.countWords(1);
  return [word.value];
}

/** Records the files that the redirections read or write, and returns the context with its new stdin. */
export function applyRedirects(redirects: readonly Redirection[], place: ShellContext): ShellContext {
  let { stdin } = place;
  for (const node of redirects) {
    if (node.descriptor?.type === "FileDescriptorVariable")
      place.findings.opaque ??= place.source.slice(node.pos, node.end);
    if (node.type === "HereDoc") {
      const body = node.body.parts ? expandQuotedParts(node.body.parts, createExpander(place)) : node.body.text;
      place.findings.countText(body);
      stdin = node.operator === "<<-" ? body.replace(/^\t+/gm, "") : body;
      continue;
    }
    const target = node.target ? expandWord(node.target, place).join(" ") : UNKNOWN;
    if (node.operator === "<" || node.operator === "<>") place.findings.addFile("read", place.shell.cwd, target);
    if (node.type === "HereString") stdin = `${target}\n`;
    else if (node.operator === "<" || node.operator === "<&") stdin = UNKNOWN;
    else if (node.operator !== ">&" || !/^(\d+-?|-)$/.test(target)) {
      place.findings.addFile("edit", place.shell.cwd, target);
      place.findings.writes.push({
        path: place.findings.countText(resolvePath(place.shell.cwd, target)),
        by: `${node.operator} ${target}`,
      });
    }
  }
  return { ...place, stdin };
}

function assignment(node: Assignment, place: ShellContext): void {
  const { name, value } = node;
  place.findings.opaque ??= node.text;
  place.findings.countWords(1);
  place.findings.countText(node.text);
  if (value.type !== "Word" || node.append || node.index) {
    place.walk(node, place);
    assignVariable(place.shell, name, UNKNOWN);
    return;
  }
  const text = value.parts ? expandQuotedParts(value.parts, createExpander(place)) : value.value;
  // Numbers and empty values count as unknown, because arithmetic and `${name:=…}` change them without an assignment
  // node.
  assignVariable(place.shell, name, /^\d*$/.test(text) ? UNKNOWN : text);
}

/** Expands a simple command and follows it into a function or a program. Returns what the command prints. */
export function analyseCommand(node: Command, outer: ShellContext): string {
  // Assignments before a command's name apply only to that command, and do not affect its arguments.
  const assigned = node.name ? subshellContext(outer) : outer;
  for (const item of node.prefix) if (item.type === "Assignment") assignment(item, assigned);
  let { stdin } = outer;
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
    if (word.type !== "Word") {
      assignment(word, outer);
      return word.text;
    }
    const [only, more] = word.parts ?? [];
    if (more || only?.type !== "ProcessSubstitution" || only.operator !== "<") return expandWord(word, outer);
    // `bash <(…)` is treated like a pipe into bash.
    stdin = outer.walk(only, outer);
    return "/dev/stdin";
  });
  const place = applyRedirects(node.redirects, { ...outer, stdin });
  const { shell } = place;
  const [name = ""] = words;
  const { functions, positional, variables } = shell;
  const body = functions.get(name);
  if (!body) {
    const output = invoke(words, place, place.source.slice(node.pos, node.end));
    return node.redirects.some(divertsOutput) ? UNKNOWN : output;
  }
  // Hide the function while its body is analysed, so that recursion ends.
  place.findings.countCommand([...words, ...functions.keys()]);
  shell.functions = new Map([...functions].filter(([other]) => other !== name));
  shell.positional = words.slice(1);
  shell.variables = assigned.shell.variables;
  const output = place.walk(body.node, { ...nestedContext(place), source: body.source });
  Object.assign(shell, { functions, positional });
  // Forget the variables that the function set, because they may have been `local`.
  forgetChangedVariables(shell, { variables });
  // Analyse the name as a program too, because `git() { git "$1" "${@:2}"; }` forwards arguments that we cannot track.
  invoke(words, { ...subshellContext(place), incidental: true });
  return output;
}

const divertsOutput = ({ operator, descriptor }: Redirection): boolean =>
  operator.includes(">") && (descriptor?.type !== "FileDescriptor" || descriptor.value === 1);
