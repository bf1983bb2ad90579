// Which tools only read, and which a subagent gets. Hosts import this file too, so it has OpenCode's names as well.

const READING_FILES = ["read", "grep", "find", "glob"];
const CHANGING_FILES = ["bash", "shell", "edit", "write", "patch", "apply_patch"];

/** Calls to these tools change nothing, so they may run side by side. */
export function onlyReads(tool: string): boolean {
  return READING_FILES.includes(tool) || /^(web_(fetch|search)|skill|forge_(read|search)_\w+)$/.test(tool);
}

/**
 * Whether one of OpenCode's subagents may use a tool. `explore` gets no shell, because a command could change the
 * checkout that it shares. Tools that speak for the run, such as the checklist and pull requests, stay with the parent.
 */
export function subagentMayUse(agent: string | undefined, tool: string): boolean {
  return (
    onlyReads(tool) || (agent !== "explore" && (CHANGING_FILES.includes(tool) || /^(mcp__|connector_)/.test(tool)))
  );
}
