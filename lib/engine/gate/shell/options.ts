/** A space-separated list of option names, such as `-C --git-dir`. */
export type OptionNames = string;

export interface OptionSyntax {
  /** Options that take a value, either attached or as the next word. */
  valued?: OptionNames;
  /** Short options whose value can only be attached, as in `sed -i.bak`. */
  glued?: OptionNames;
}

const includesName = (names: OptionNames | undefined, name: string): boolean =>
  ` ${names ?? ""} `.includes(` ${name} `);

/** The most short options that are read from one word. A longer word is unlikely to be options at all. */
const MAX_LETTERS = 16;

/** A command's arguments, parsed as getopt parses them. */
export class Arguments {
  readonly operands: string[] = [];
  readonly words: readonly string[];
  private readonly options: [name: string, value: string][];

  /** With `inOrder`, the first operand ends the options. `outer` holds the options that came before a subcommand. */
  constructor(words: readonly string[], { valued, glued }: OptionSyntax, inOrder: boolean, outer?: Arguments) {
    this.words = words;
    this.options = [...(outer?.options ?? [])];
    const rest = words.values();
    const next = (): string => rest.next().value ?? "";
    for (const word of rest) {
      if (word === "--") this.operands.push(...rest);
      else if (!/^-./s.test(word)) this.operands.push(word, ...(inOrder ? rest : []));
      else if (word.startsWith("--")) {
        const [name = "", ...value] = word.split("=");
        this.options.push([name, value.length === 0 && includesName(valued, name) ? next() : value.join("=")]);
      } else {
        for (let index = 1; index < Math.min(word.length, MAX_LETTERS + 1); index++) {
          const name = `-${word[index]}`;
          const takesRest = includesName(valued, name) || includesName(glued, name);
          const value = takesRest ? word.slice(index + 1) : "";
          this.options.push([name, value || (includesName(valued, name) ? next() : "")]);
          if (takesRest) break;
        }
      }
    }
  }

  has(names: OptionNames | undefined): boolean {
    return this.values(names).some((value) => value !== "false");
  }

  values(names: OptionNames | undefined): string[] {
    return names ? this.options.filter(([name]) => includesName(names, name)).map(([, value]) => value) : [];
  }
}
