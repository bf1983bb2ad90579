import { UNKNOWN } from "../expansion.ts";
import { substituteMark } from "../findings.ts";
import { isGenerated } from "../generated.ts";
import type { Arguments } from "../options.ts";
import { fileListing, type Programs } from "./program.ts";

const ACTION = /^-(delete|(exec|ok)(dir)?|f?print[0f]?|f?ls)$/;

/** Returns the paths that contain everything that `find` can match. */
function rootsOf({ words }: Arguments): string[] {
  const rest = words.filter((word) => !/^-[HLP]$/.test(word));
  const end = rest.findIndex((word) => /^[-(!]/.test(word));
  const paths = end === -1 ? rest : rest.slice(0, end);
  const roots = paths.length > 0 ? paths : ["."];
  // `-name '*.pyc'` narrows the matches, unless the test is negated, has an alternative or follows an action.
  const action = words.findIndex((word) => ACTION.test(word));
  const tests = action === -1 ? words : words.slice(0, action);
  const name = tests.find((_word, index) => tests[index - 1] === "-name");
  if (!name || words.some((word) => /^(-o|-or|-not|!|,)$/.test(word))) return roots;
  return roots.map((root) => (isGenerated(`/${name}`) ? `${root}/${name}` : `${root}/${UNKNOWN}/${name}`));
}

function* commandsOf(args: Arguments): Iterable<string[]> {
  const commands: string[][] = [];
  let current: string[] | undefined;
  for (const word of args.words) {
    if (!current) current = /^-(exec|ok)(dir)?$/.test(word) ? [] : undefined;
    else if (word === ";" || (word === "+" && current.at(-1) === "{}")) {
      commands.push(current);
      current = undefined;
    } else current.push(word);
  }
  for (const root of rootsOf(args))
    for (const command of commands) yield substituteMark(command, "{}", `${root}/${UNKNOWN}`);
}

function writes(args: Arguments): string[] {
  const before = (index: number): string => args.words[index - 1] ?? "";
  const deletes = args.words.some((word, index) => word === "-delete" && !before(index).endsWith("name"));
  const reports = args.words.filter((_word, index) => /^-f(print[0f]?|ls)$/.test(before(index)));
  return [...(deletes ? rootsOf(args) : []), ...reports];
}

export const FIND: Programs = {
  find: {
    runs: commandsOf,
    writes,
    prints: (args) =>
      args.words.some((word) => /^-(exec|printf)/.test(word)) ? undefined : fileListing(rootsOf(args)),
  },
};
