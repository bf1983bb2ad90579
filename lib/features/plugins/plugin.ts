/** A skill, a subagent or a command: a Markdown file with a description. */
export interface Prompt {
  /** `plugin:name`, or the bare name for a repo's skill. */
  id: string;
  name: string;
  /** What its author may call it besides: the name of its folder or file, and the one in its frontmatter. */
  aliases: string[];
  description: string;
  body: string;
  /** The prompt's folder, as a path inside the sandbox. */
  folder: string;
  /** If true, only a user can invoke the skill, and it is not listed for the model. */
  manual: boolean;
}

export type McpServer = { name: string } & (
  | { type: "stdio"; argv: string[]; cwd: string | undefined; env: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> }
);

export interface Plugin {
  name: string;
  version: string | undefined;
  /** The agents that get this plugin. Undefined means every agent. */
  for: readonly string[] | undefined;
  /** The host path of the copy that sandboxes mount. */
  copy: string;
  skills: Prompt[];
  agents: Prompt[];
  commands: Prompt[];
  servers: McpServer[];
}

/** Returns a plugin's path inside the sandbox. */
export const pluginMountPath = (name: string): string => `/opt/plugins/${name}`;

const looseSpelling = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");

/** Returns the prompts that a name may mean. An id wins over a bare name, and both win over an alias. */
export function matchPrompts(prompts: readonly Prompt[], wanted: string): Prompt[] {
  function hasAlias({ id, name, aliases }: Prompt): boolean {
    const prefix = id.slice(0, -name.length);
    const spellings = [name, ...aliases].flatMap((alias) => [alias, prefix + alias]);
    return spellings.map(looseSpelling).includes(looseSpelling(wanted));
  }
  const tests = [({ id }: Prompt) => id === wanted, ({ name }: Prompt) => name === wanted, hasAlias];
  return tests.map((matches) => prompts.filter(matches)).find((found) => found.length > 0) ?? [];
}

/** Finds the prompt that a name means, if it means only one. */
export function findPrompt(prompts: readonly Prompt[], name: string): Prompt | undefined {
  const found = matchPrompts(prompts, name);
  return found.length === 1 ? found[0] : undefined;
}

export const skillText = ({ folder, body }: Prompt, hasWorkspace: boolean): string =>
  hasWorkspace ? `This skill's files are in ${folder}.\n\n${body}` : body;

/** Returns the prompt's bare name if that identifies it, and otherwise its full id. */
export const shortName = (prompts: readonly Prompt[], prompt: Prompt): string =>
  findPrompt(prompts, prompt.name) === prompt ? prompt.name : prompt.id;
