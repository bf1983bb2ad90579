/** A skill, a subagent or a command: a Markdown file with a description. */
export interface Prompt {
  /** `plugin:name`, or the bare name for a repo's skill. */
  id: string;
  name: string;
  description: string;
  body: string;
  /** Its folder, as the sandbox sees it. */
  folder: string;
  /** A person may call for it, and the model is not told of it. */
  manual: boolean;
}

export type McpServer = { name: string } & (
  | { type: "stdio"; argv: string[]; cwd: string | undefined; env: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> }
);

export interface Plugin {
  name: string;
  version: string | undefined;
  /** The agents that it is for. Undefined for all. */
  for: readonly string[] | undefined;
  /** The copy on this machine that sandboxes mount. */
  copy: string;
  skills: Prompt[];
  agents: Prompt[];
  commands: Prompt[];
  servers: McpServer[];
}

/** Where a plugin is inside a sandbox. */
export const mountOf = (name: string): string => `/opt/plugins/${name}`;

/** By its full name, or by its own if no other has that. */
export function findPrompt(prompts: readonly Prompt[], name: string): Prompt | undefined {
  const named = prompts.filter((prompt) => prompt.name === name);
  return prompts.find(({ id }) => id === name) ?? (named.length === 1 ? named[0] : undefined);
}

export const skillText = ({ folder, body }: Prompt, hasWorkspace: boolean): string =>
  hasWorkspace ? `This skill's files are in ${folder}.\n\n${body}` : body;

/** The shortest name that finds it. */
export const shortName = (prompts: readonly Prompt[], prompt: Prompt): string =>
  findPrompt(prompts, prompt.name) === prompt ? prompt.name : prompt.id;
