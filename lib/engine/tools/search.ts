import { z } from "zod";
import { relativePath } from "#core/call-line.ts";
import { WORKSPACE } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { ToolResult } from "#core/tool.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { MAX_BYTES, truncateOutput, withNote } from "./output.ts";
import { absolutePath, pathField } from "./paths.ts";
import { filterReadable, refuseLinkToUnreadable } from "./readable.ts";
import type { ToolContext } from "./tool.ts";
import { tool } from "./tool.ts";

const MAX_FILES = 2000;
const TIMEOUT_MS = 60_000;
const COMMON = ["--no-config", "--hidden", "--color=never", "--sort=path", "--glob=!.git"];

const globOption = (glob: string): string => `--glob=${relativePath(glob).replace(/^\.\//, "")}`;

/** Runs a pipeline that starts with ripgrep, and keeps its first lines. */
async function search(
  context: ToolContext,
  pipeline: string,
  args: string[],
  limit: number,
  cwd?: string,
): Promise<ToolResult> {
  const sandbox = await sandboxOf(context);
  // The note is part of the output, so that it is still there when a long list is cut in the middle.
  const note = `[Only the first ${limit} lines are shown. Narrow the search, or raise the limit.]`;
  const script = `${pipeline} | sed -e '${limit + 1}i ${note}' -e ${limit + 1}Q; exit "\${PIPESTATUS[0]}"`;
  const argv = ["bash", "-c", script, "rg", ...args];
  const result = await sandbox.call("exec", { argv, cwd, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES }, context.signal);
  const lines = (await truncateOutput(sandbox, result)).replace(/\n$/, "");
  const output = withNote(lines, result.timedOut ? "The search ran out of time." : undefined);
  // ripgrep exits 1 when nothing matches, and 141 when `sed` closes the pipe at the limit.
  return { output: output || "No matches.", isError: ![0, 1, 141].includes(result.exitCode ?? -1) };
}

/**
 * Returns the first matching files that the run may read. Listing them first keeps unreadable files' lines out of the
 * output.
 */
async function matchingFiles(context: ToolContext, match: string[], path: string, glob?: string): Promise<string[]> {
  await refuseLinkToUnreadable(context, path);
  const target = absolutePath(path);
  const args = [...COMMON, ...(target === WORKSPACE ? [] : ["--", relativePath(target)])];
  const options = [...(glob ? [globOption(glob)] : []), ...match];
  // As in `find`, a glob must not bring back what git ignores.
  const notIgnored = glob ? `| grep -zFxf <(rg --files --no-messages "\${@:${options.length + 1}}")` : "";
  const script = `[ -e "$0" ] || { echo "There is no $0."; exit; }; rg --files-with-matches --null --no-messages "$@" ${notIgnored} | head -z -n ${MAX_FILES}`;
  const argv = ["bash", "-c", script, target, ...options, ...args];
  const { output, timedOut } = await (await sandboxOf(context)).call(
    "exec",
    { argv, timeoutMs: TIMEOUT_MS, maxBytes: MIB },
    context.signal,
  );
  if (timedOut) throw new AppError("invalid", "The search ran out of time. Narrow it with a path or a glob.");
  const files = output.split("\0").slice(0, -1);
  if (files.length === 0 && output) throw new AppError("invalid", output.trim().slice(0, 2000));
  return filterReadable(context, files);
}

const limitField = z
  .number()
  .positive()
  .transform((limit) => Math.min(Math.ceil(limit), MAX_FILES - 1));

export const find = tool({
  name: "find",
  description: "Find files by a glob",
  needs: "read",
  workspace: true,
  input: z.object({ pattern: z.string(), path: pathField.optional(), limit: limitField.default(1000) }),
  run(context, { pattern, path = ".", limit }) {
    // A glob overrides .gitignore in ripgrep, so only files that also appear in a plain listing are kept.
    const pipeline = `rg --files "$@" | { grep -Fxf <(rg --files ${COMMON.join(" ")}) || true; }`;
    return search(context, pipeline, [globOption(pattern), ...COMMON], limit, absolutePath(path));
  },
});

export const grep = tool({
  name: "grep",
  description: "Search the text of files",
  needs: "read",
  workspace: true,
  input: z.object({
    pattern: z.string(),
    path: pathField.optional(),
    glob: z.string().optional(),
    ignoreCase: z.boolean().optional(),
    literal: z.boolean().optional(),
    context: z.int().nonnegative().optional(),
    limit: limitField.default(100),
  }),
  async run(toolContext, { pattern, path = ".", glob, ignoreCase, literal, context, limit }) {
    const match = [
      ...(ignoreCase ? ["--ignore-case"] : []),
      ...(literal ? ["--fixed-strings"] : []),
      `--regexp=${pattern}`,
    ];
    const files = await matchingFiles(toolContext, match, path, glob);
    if (files.length === 0) return { output: "No matches." };
    const args = [
      ...COMMON,
      ...["--line-number", "--with-filename", "--no-heading", "--max-columns=500", "--max-columns-preview"],
      ...(context ? [`--context=${context}`] : []),
      ...[...match, "--", ...files.slice(0, limit + 1)],
    ];
    return search(toolContext, 'rg "$@"', args, limit);
  },
});
