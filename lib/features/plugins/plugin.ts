/** A skill, a subagent or a command: a Markdown file with a description. */
export interface Prompt {
  /** `plugin:name`, or the bare name for a repo's skill. */
  id: string;
  name: string;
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

/** Finds a prompt by its full id, or by its bare name if that is unique. */
export function findPrompt(prompts: readonly Prompt[], name: string): Prompt | undefined {
  const named = prompts.filter((prompt) => prompt.name === name);
  return prompts.find(({ id }) => id === name) ?? (named.length === 1 ? named[0] : undefined);
}

export const skillText = ({ folder, body }: Prompt, hasWorkspace: boolean): string =>
  hasWorkspace ? `This skill's files are in ${folder}.\n\n${body}` : body;

/** Returns the prompt's bare name if that identifies it, and otherwise its full id. */
export const shortName = (prompts: readonly Prompt[], prompt: Prompt): string =>
  findPrompt(prompts, prompt.name) === prompt ? prompt.name : prompt.id;
