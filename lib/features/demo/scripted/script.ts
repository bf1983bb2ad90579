import type { Call, ModelRequest, Script, ScriptedResponse } from "./types.ts";

export const call = (tool: string, input: Call["input"], text?: string): ScriptedResponse => ({
  text,
  calls: [{ tool, input }],
});
export const bash = (command: string, text?: string): ScriptedResponse => call("bash", { command }, text);
export const edit = (path: string, oldText: string, newText: string, text?: string): ScriptedResponse =>
  call("edit", { path, oldText, newText }, text);

export type Step = string | ScriptedResponse | Script;

/** Plays one step for each message that the model has sent since the user's message at `from`. The last step repeats. */
export function playFrom(request: ModelRequest, from: number, steps: readonly Step[]): ReturnType<Script> {
  const played = request.messages.slice(from).filter(({ role }) => role === "assistant").length;
  const step = steps[Math.min(played, steps.length - 1)] ?? "";
  return typeof step === "function" ? step(request) : typeof step === "string" ? { text: step } : step;
}

export const play =
  (...steps: Step[]): Script =>
  (request) =>
    playFrom(request, 0, steps);

function inOpenCode1({ tool, input, id }: Call): Call {
  const { path, agent, ...rest } = input;
  if (tool === "subagent") return { tool: "task", id, input: { ...rest, subagent_type: agent } };
  if (["read", "write", "edit"].includes(tool)) return { tool, id, input: { filePath: path, ...rest } };
  return { tool: { shell: "bash", patch: "apply_patch" }[tool] ?? tool, id, input };
}

/** Translates a tool call to the names and arguments of the requesting harness, which the offered tools identify. */
export function translateCall({ tool, input, id }: Call, offered: readonly string[]): Call {
  if (offered.includes("bash") && offered.includes("glob"))
    return inOpenCode1(translateCall({ tool, input, id }, ["shell"]));
  const isOpenCode = offered.includes("shell");
  if (tool === "edit" && "oldText" in input) {
    const { path, oldText, newText } = input;
    return {
      tool,
      id,
      input: isOpenCode ? { path, oldString: oldText, newString: newText } : { path, edits: [{ oldText, newText }] },
    };
  }
  return { tool: (isOpenCode && { bash: "shell", find: "glob" }[tool]) || tool, id, input };
}
