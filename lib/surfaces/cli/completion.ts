import type { Command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { flagsOf, inputJsonSchema, toFlag } from "#features/chat/arguments.ts";
import { TERMINAL_ONLY } from "./programs.ts";
import { SWITCHES } from "./short-flags.ts";

const SHELLS = ["bash", "zsh", "fish"];

/** Returns the words that may come next, by the command words so far, and by an option that takes one of a few values. */
function nextWords(commands: readonly Command[]): Map<string, Set<string>> {
  const next = new Map<string, Set<string>>();
  const add = (after: string, ...words: string[]): void =>
    void next.set(after, new Set([...(next.get(after) ?? []), ...words]));
  for (const { name } of [...commands, ...TERMINAL_ONLY]) {
    const [group = "", verb] = name.split(".");
    add("", group);
    if (verb) add(group, verb);
  }
  add("completion", ...SHELLS);
  for (const definition of commands) {
    const typed = definition.name.replace(".", " ");
    add(typed, ...SWITCHES);
    for (const { flag, field } of flagsOf(inputJsonSchema(definition))) {
      const values = field.enum?.map(String) ?? [];
      if (definition.positional?.includes(flag.slice(2))) add(typed, ...values);
      else if (!flag.includes("<")) {
        add(typed, toFlag(flag.slice(2)));
        if (values.length > 0) add(`${typed} ${toFlag(flag.slice(2))}`, ...values);
      }
    }
  }
  return next;
}

// Each script looks for the most exact match: the command with its last option, the command, and then its group.
function bashScript(next: Map<string, Set<string>>): string {
  const cases = [...next].map(([after, words]) => `    '${after}') echo '${[...words].join(" ")}' ;;`);
  return `_switchboard_after() {
  case "$1" in
${cases.join("\n")}
    *) return 1 ;;
  esac
}
_switchboard() {
  local first='' second='' last="\${COMP_WORDS[COMP_CWORD-1]}" after found
  ((COMP_CWORD > 1)) && first="\${COMP_WORDS[1]}"
  ((COMP_CWORD > 2)) && second="\${COMP_WORDS[2]}"
  for after in "$first $second $last" "$first $last" "$first $second" "$first"; do
    found=$(_switchboard_after "$after") && break
  done
  COMPREPLY=($(compgen -W "$found" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _switchboard switchboard`;
}

function fishScript(next: Map<string, Set<string>>): string {
  const cases = [...next].map(
    ([after, words]) => `      case '${after}'\n        printf '%s\\n' ${[...words].join(" ")}\n        return`,
  );
  return `function __switchboard
  set -l typed (commandline -opc)
  for after in "$typed[2] $typed[3] $typed[-1]" "$typed[2] $typed[-1]" "$typed[2] $typed[3]" "$typed[2]"
    switch $after
${cases.join("\n")}
    end
  end
end
complete -c switchboard -f -a '(__switchboard)'
complete -c switchboard -l attachments -r -F -n '__fish_seen_subcommand_from ask'`;
}

/** The words are written into the script, so that pressing Tab starts no program. */
export function completionScript(commands: readonly Command[], shell = ""): string {
  if (!SHELLS.includes(shell))
    throw new AppError("invalid", "Name a shell: completion bash, completion zsh or completion fish.");
  const next = nextWords(commands);
  if (shell === "fish") return fishScript(next);
  const bridge = "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n";
  return (shell === "zsh" ? bridge : "") + bashScript(next);
}
