// A command such as `grep -r KEY .` prints files that it does not name, so the gate cannot apply the read rules to them.

import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { analyseShell } from "#engine/gate/shell/analyse.ts";
import { UNKNOWN } from "#engine/gate/shell/expansion.ts";
import { Findings, type FolderSearch } from "#engine/gate/shell/findings.ts";
import type { ExecResult } from "#machine/sandbox/exec/protocol.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import type { ToolContext } from "./tool.ts";

const TIMEOUT_MS = 30_000;
const PRINT_EXISTING = `while read -r -d '' path; do [ ! -f "$path" ] || printf '%s\\0' "$path"; done`;

export function folderSearchesIn(command: string, cwd: string): FolderSearch[] {
  const shell = analyseShell(command, cwd);
  return shell instanceof Findings ? shell.searches : [];
}

async function outputOf(
  context: ToolContext,
  request: { argv: string[]; cwd?: string; stdin?: string },
): Promise<string> {
  const sandbox = await sandboxOf(context);
  return (await sandbox.call("exec", { ...request, timeoutMs: TIMEOUT_MS, maxBytes: MIB }, context.signal)).output;
}

/** Returns the names that are files which the run may not read. Other text can look like one, as `process.env` does. */
async function unreadableAmong(context: ToolContext, cwd: string, names: string[]): Promise<string[]> {
  const pathOf = (name: string): string => posix.resolve(cwd, name);
  const denied = [...new Set(names)].filter((name) => name && !context.gate.mayRead(pathOf(name)));
  if (denied.length === 0) return [];
  const stdin = denied.map((name) => `${pathOf(name)}\0`).join("");
  const existing = new Set((await outputOf(context, { argv: ["bash", "-c", PRINT_EXISTING], stdin })).split("\0"));
  return denied.filter((name) => existing.has(pathOf(name)));
}

/** Lines with no file name cannot be filtered, so such a search is refused if it matches a file that may not be read. */
export async function refuseUnnamedMatches(context: ToolContext, searches: readonly FolderSearch[]): Promise<void> {
  for (const { program, words, cwd, namesFiles } of searches) {
    if (namesFiles || [cwd, ...words].some((word) => word.includes(UNKNOWN))) continue;
    const matching = await outputOf(context, { argv: [...program.split(" "), "-l", ...words], cwd });
    const [file] = await unreadableAmong(context, cwd, matching.split(/[\n\0]/));
    if (!file) continue;
    const reason = `This search would print ${file}, which the rules do not let this run read. Leave the file out, as grep does with --exclude, or let each line start with its file's name.\nNothing in this command ran.`;
    context.onRefused({ rule: "shell:search", reason });
    throw new AppError("forbidden", reason);
  }
}

/** Drops the lines that come from files which the run may not read. `note` says how many there were. */
export async function withoutUnreadableLines(
  context: ToolContext,
  searches: readonly FolderSearch[],
  result: ExecResult,
): Promise<{ result: ExecResult; note?: string }> {
  if (searches.length === 0) return { result };
  const { output, cut } = result;
  // A matching line starts with `file:`, or with `revision:file:` when git searches a commit.
  const labels = stripVTControlCharacters(`${output}\n${cut?.tail ?? ""}`)
    .split("\n")
    .flatMap((line) => {
      const [first = "", second = "", third] = line.split(/[:\0]/, 3);
      const own = { name: first, prefix: first };
      return third === undefined ? [own] : [own, { name: second, prefix: `${first}:${second}` }];
    });
  const names = labels.map(({ name }) => name);
  const folders = [...new Set(searches.map(({ cwd }) => cwd))];
  const denied = new Set((await Promise.all(folders.map((cwd) => unreadableAmong(context, cwd, names)))).flat());
  if (denied.size === 0) return { result };

  // The lines around a match start with `file-`.
  const prefixes = [...new Set(labels.filter(({ name }) => denied.has(name)).map(({ prefix }) => prefix))];
  const starts = prefixes.flatMap((prefix) => [`${prefix}:`, `${prefix}-`, `${prefix}\0`]);
  let dropped = 0;
  function filter(text: string): string {
    const lines = text.split("\n");
    const kept = lines.filter((line) => !starts.some((start) => stripVTControlCharacters(line).startsWith(start)));
    dropped += lines.length - kept.length;
    return kept.join("\n");
  }
  const filtered = { ...result, output: filter(output), cut: cut && { ...cut, tail: filter(cut.tail) } };
  if (dropped === 0) return { result };
  return {
    result: filtered,
    note: `Left out ${dropped} ${dropped === 1 ? "line" : "lines"} from files that the rules do not let this run read.`,
  };
}
