import { relativePath } from "#core/call-line.ts";
import { asFields } from "#core/fields.ts";
import { isUnder } from "#core/paths.ts";
import { parseWebAddress } from "#core/web-address.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import { inWorkspace, type RunPolicy, type ToolCall } from "../policy.ts";
import { UNKNOWN } from "../shell/expansion.ts";
import type { FileUse, Findings, SimpleCommand } from "../shell/findings.ts";
import { isGenerated } from "../shell/generated.ts";
import { withGlobsExpanded } from "./globs.ts";

/** One part of a call that rules are matched against, such as a command, a path or a URL. */
export interface Subject extends Omit<SimpleCommand, "words"> {
  /** The tool names under which a rule can match this subject. */
  tools: string[];
  /** Identifies the subject in approvals, where `text` alone is not enough. */
  key?: string;
  /** The absolute path, if the subject is a path. */
  path?: string;
  /** True for a whole pipeline, which only a pattern that contains `|` can match. */
  pipeline?: boolean;
  /** True for a file that a shell command names. */
  inCommand?: boolean;
}

/** The input field that patterns are matched against, by tool. Other tools match by path or only by name. */
const MAIN_FIELD = new Map([
  ["find", "pattern"],
  ["grep", "pattern"],
  ["web_fetch", "url"],
  ["web_search", "query"],
  ["subagent", "agent"],
  ["skill", "name"],
  ["browser", "url"],
]);

/** A tool that does what another does follows that one's rules too. */
const ALSO_RULED_AS = new Map([
  ["write", ["edit"]],
  ["share_file", ["read"]],
]);

/** Folders outside the workspace that still belong to the run. */
const OWN_FOLDERS = ["/tmp", "/dev", "/opt/plugins"];

const subject = (tools: string[], text: string): Subject => ({ tools, text, spellings: [], incidental: false });
const pathSubject = (tools: string[], path: string): Subject => ({ ...subject(tools, relativePath(path)), path });

/** Returns every path that a file tool would touch, resolved as the tool resolves it. */
export function touchedPaths({ tool, input }: ToolCall): string[] {
  if (!["read", "edit", "write", "find", "grep", "share_file"].includes(tool)) return [];
  const fields = asFields(input);
  const changes: unknown[] = [fields, ...(tool === "edit" && Array.isArray(fields.changes) ? fields.changes : [])];
  const paths = changes.flatMap((change) => [asFields(change).path, asFields(change).moveTo]);
  return [...new Set(paths.filter((path) => typeof path === "string").map(absolutePath))];
}

function externalSubjects(paths: string[]): Subject[] {
  return paths
    .filter((path) => path !== UNKNOWN && !inWorkspace(path))
    .map((path) => ({
      ...pathSubject(["external_directory"], path),
      // This makes `/data/*` match the folder /data itself.
      spellings: [`${path}/`],
      incidental: OWN_FOLDERS.some((folder) => isUnder(folder, path)),
    }));
}

function fileSubject({ access, path }: FileUse): Subject {
  return {
    ...pathSubject([access], path),
    // The path may be a folder, and `secrets/*` should also match `rm -r secrets`.
    spellings: [`${relativePath(path)}/`, `${path}/`],
    incidental: OWN_FOLDERS.some((folder) => isUnder(folder, path)) || (access === "edit" && isGenerated(path)),
    inCommand: true,
  };
}

function shellSubjects(source: string, { commands, pipelines, writes, files }: Findings, policy: RunPolicy): Subject[] {
  const tools = ["bash"];
  return [
    ...commands.map((command) => ({ ...command, tools })),
    ...(commands.every(({ incidental }) => incidental) ? [subject(tools, source.trim())] : []),
    ...pipelines.map((text) => ({ ...subject(tools, text), pipeline: true })),
    ...externalSubjects(writes.map(({ path }) => path)),
    ...withGlobsExpanded(files, policy).map(fileSubject),
  ];
}

export function collectSubjects(call: ToolCall, shell: Findings | undefined, policy: RunPolicy): Subject[] {
  const { tool } = call;
  const fields = asFields(call.input);
  if (shell) return shellSubjects(String(fields.command), shell, policy);

  const paths = touchedPaths(call);
  const direct =
    paths.length > 0 && !MAIN_FIELD.has(tool)
      ? paths.map((path) => pathSubject([tool, ...(ALSO_RULED_AS.get(tool) ?? [])], path))
      : [subject(tool === "plugin_agent" ? [tool, "subagent"] : [tool], mainField(tool, fields))];
  // These tools show a file's contents too, so the `read` rules for that file apply.
  const showsFile = tool === "grep" || tool === "forge_read_file";
  const path =
    showsFile && typeof fields.path === "string" && absolutePath(tool === "grep" ? fields.path : `./${fields.path}`);
  return [
    ...direct,
    ...(path ? [{ ...pathSubject(["read"], path), incidental: tool === "grep" }] : []),
    ...externalSubjects(paths),
  ];
}

function mainField(tool: string, input: Record<string, unknown>): string {
  const value = input[MAIN_FIELD.get(tool === "plugin_agent" ? "subagent" : tool) ?? ""];
  if (typeof value !== "string") return "";
  if (tool === "browser") return parseWebAddress(value)?.href ?? value;
  return tool === "web_fetch" ? (URL.parse(value)?.href ?? value) : value;
}
