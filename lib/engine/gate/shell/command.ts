import type { Assignment, Command, Redirection, Word } from "unbash";
import { deeper, forked, invoke, type Place } from "./invoke.ts";
import { assign, keepUnchanged } from "./variables.ts";
import { type Expander, resolvePath, textOf, UNKNOWN, wordsOf } from "./words.ts";

export function expander(place: Place): Expander {
  const { cwd, variables, positional } = place.shell;
  const lookUp = (name: string): string | undefined =>
    /^[1-9]$/.test(name) ? positional?.[Number(name) - 1] : name === "PWD" ? cwd : variables.get(name);
  return {
    spendWords: (count) => place.findings.spendWords(count),
    variable: (name) => place.findings.counted(lookUp(name) ?? UNKNOWN),
    output: (script) => place.findings.counted(script ? place.walk(script, deeper(forked(place))) : UNKNOWN),
    search: (part) => void place.walk(part, place),
  };
}

export function expand(word: Word, place: Place): string[] {
  if (/^("\$@"|"\$\{@\}"|\$[@*])$/.test(word.text))
    return (place.shell.positional ?? [UNKNOWN]).map((argument) => place.findings.counted(argument));
  place.findings.counted(word.text);
  if (word.parts) return wordsOf(word.parts, expander(place));
  place.findings.spendWords(1);
  return [word.value];
}

/** Records the files that the redirections read or write, and returns the context with its new stdin. */
export function redirect(redirects: readonly Redirection[], place: Place): Place {
  let { stdin } = place;
  for (const node of redirects) {
    if (node.type === "HereDoc") {
      const body = node.body.parts ? textOf(node.body.parts, expander(place)) : node.body.text;
      place.findings.counted(body);
      stdin = node.operator === "<<-" ? body.replace(/^\t+/gm, "") : body;
      continue;
    }
    const target = node.target ? expand(node.target, place).join(" ") : UNKNOWN;
    if (node.operator === "<" || node.operator === "<>") place.findings.use("read", place.shell.cwd, target);
    if (node.type === "HereString") stdin = `${target}\n`;
    else if (node.operator === "<" || node.operator === "<&") stdin = UNKNOWN;
    else if (node.operator !== ">&" || !/^(\d+-?|-)$/.test(target)) {
      place.findings.use("edit", place.shell.cwd, target);
      place.findings.writes.push({
        path: place.findings.counted(resolvePath(place.shell.cwd, target)),
        by: `${node.operator} ${target}`,
      });
    }
  }
  return { ...place, stdin };
}

function assignment(node: Assignment, place: Place): void {
  const { name, value } = node;
  place.findings.spendWords(1);
  place.findings.counted(node.text);
  if (value.type !== "Word" || node.append || node.index) {
    place.walk(node, place);
    assign(place.shell, name, UNKNOWN);
    return;
  }
  const text = value.parts ? textOf(value.parts, expander(place)) : value.value;
  // Numbers and empty values count as unknown, because arithmetic and `${name:=…}` change them without an assignment
  // node.
  assign(place.shell, name, /^\d*$/.test(text) ? UNKNOWN : text);
}

/** Expands a simple command and follows it into a function or a program. Returns what the command prints. */
export function command(node: Command, outer: Place): string {
  // Assignments before a command's name apply only to that command, and do not affect its arguments.
  const assigned = node.name ? forked(outer) : outer;
  for (const item of node.prefix) if (item.type === "Assignment") assignment(item, assigned);
  let { stdin } = outer;
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
    if (word.type !== "Word") {
      assignment(word, outer);
      return word.text;
    }
    const [only, more] = word.parts ?? [];
    if (more || only?.type !== "ProcessSubstitution" || only.operator !== "<") return expand(word, outer);
    // `bash <(…)` is treated like a pipe into bash.
    stdin = outer.walk(only, outer);
    return "/dev/stdin";
  });
  const place = redirect(node.redirects, { ...outer, stdin });
  const { shell } = place;
  const [name = ""] = words;
  const { functions, positional, variables } = shell;
  const body = functions.get(name);
  if (!body) {
    const output = invoke(words, place, place.source.slice(node.pos, node.end));
    return node.redirects.some(divertsOutput) ? UNKNOWN : output;
  }
  // Hide the function while its body is analysed, so that recursion ends.
  place.findings.spend([...words, ...functions.keys()]);
  shell.functions = new Map([...functions].filter(([other]) => other !== name));
  shell.positional = words.slice(1);
  shell.variables = assigned.shell.variables;
  const output = place.walk(body.node, { ...deeper(place), source: body.source });
  Object.assign(shell, { functions, positional });
  // Forget the variables that the function set, because they may have been `local`.
  keepUnchanged(shell, { variables });
  // Analyse the name as a program too, because `git() { git "$1" "${@:2}"; }` forwards arguments that we cannot track.
  invoke(words, { ...forked(place), incidental: true });
  return output;
}

const divertsOutput = ({ operator, descriptor }: Redirection): boolean =>
  operator.includes(">") && (descriptor?.type !== "FileDescriptor" || descriptor.value === 1);
