import { WORKSPACE } from "./constants.ts";
import { asFields } from "./fields.ts";
import { headline } from "./text.ts";

export function relativePath(path: string): string {
  return path.startsWith(`${WORKSPACE}/`) ? path.slice(WORKSPACE.length + 1) : path;
}

/** Summarizes a tool call's input in one line: its command, its pattern, its paths or its title. */
export function callSubject(input: unknown): string {
  const fields = asFields(input);
  if (Array.isArray(fields.changes)) return fields.changes.map(callSubject).join(", ");
  const subject = [fields.command, fields.pattern, fields.path, fields.title, ...Object.values(fields)].find(
    (value) => typeof value === "string",
  );
  return headline(relativePath(subject ?? ""), 160);
}

export function callLine({ tool, input }: { tool: string; input: unknown }): string {
  return `${tool} ${callSubject(input)}`.trim();
}
