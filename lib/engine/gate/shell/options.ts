/** Option names with spaces between them, such as `-C --git-dir`. */
export type Names = string;

export interface OptionSyntax {
  /** These take a value, joined to them or as the next word. */
  valued?: Names;
  /** These short ones take the rest of their word, and never the next one: `sed -i.bak`. */
  glued?: Names;
}

const among = (names: Names | undefined, name: string): boolean => ` ${names ?? ""} `.includes(` ${name} `);

/** A word with more short options than this is some other text. */
const MAX_LETTERS = 16;

/** A command's arguments, read as getopt reads them. */
export class Arguments {
  readonly operands: string[] = [];
  readonly words: readonly string[];
  private readonly options: [name: string, value: string][];

  /** With `inOrder`, the first operand ends the options. `outer` holds those that came before a verb. */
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
        this.options.push([name, value.length === 0 && among(valued, name) ? next() : value.join("=")]);
      } else {
        for (let index = 1; index < Math.min(word.length, MAX_LETTERS + 1); index++) {
          const name = `-${word[index]}`;
          const takesRest = among(valued, name) || among(glued, name);
          const value = takesRest ? word.slice(index + 1) : "";
          this.options.push([name, value || (among(valued, name) ? next() : "")]);
          if (takesRest) break;
        }
      }
    }
  }

  has(names: Names | undefined): boolean {
    return this.values(names).some((value) => value !== "false");
  }

  values(names: Names | undefined): string[] {
    return names ? this.options.filter(([name]) => among(names, name)).map(([, value]) => value) : [];
  }
}
