import { z } from "zod";
import { relativePath } from "#core/call-line.ts";
import { type ToolContext, type ToolResult, tool } from "#core/tool.ts";
import { WORKSPACE } from "#core/words.ts";
import { sandboxOf } from "#workspace/workspace.ts";
import { capped, MAX_BYTES, withNote } from "./output.ts";
import { absolutePath, pathField } from "./paths.ts";

const TIMEOUT_MS = 60_000;
const COMMON = ["--no-config", "--hidden", "--color=never", "--sort=path", "--glob=!.git"];

/** Runs a pipeline that starts with ripgrep, and keeps its first lines. */
async function search(
  { run, signal }: ToolContext,
  pipeline: string,
  args: string[],
  limit: number,
  cwd?: string,
): Promise<ToolResult> {
  const sandbox = await sandboxOf(run);
  const script = `${pipeline} | head -n ${limit + 1}; exit "\${PIPESTATUS[0]}"`;
  const argv = ["bash", "-c", script, "rg", ...args];
  const result = await sandbox.call("exec", { argv, cwd, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES }, signal);
  const lines = (await capped(sandbox, result)).split("\n").filter(Boolean);
  const more =
    lines.length > limit
      ? `Only the first ${limit} lines are shown. Narrow the search, or raise the limit.`
      : undefined;
  const output = withNote(lines.slice(0, limit).join("\n"), result.timedOut ? "The search ran out of time." : more);
  // ripgrep exits 1 when nothing matches, and 141 when `head` has had enough.
  return { output: output || "No matches.", isError: ![0, 1, 141].includes(result.exitCode ?? -1) };
}

const limitField = z.number().positive().transform(Math.ceil);

export const find = tool({
  name: "find",
  description: "Find files by a glob",
  needs: "read",
  workspace: true,
  input: z.object({ pattern: z.string(), path: pathField.optional(), limit: limitField.default(1000) }),
  run(context, { pattern, path = ".", limit }) {
    // A glob given to ripgrep beats .gitignore, so only what a plain listing also has is kept.
    const pipeline = `rg --files "$@" | { grep -Fxf <(rg --files ${COMMON.join(" ")}) || true; }`;
    return search(
      context,
      pipeline,
      [`--glob=${relativePath(pattern).replace(/^\.\//, "")}`, ...COMMON],
      limit,
      absolutePath(path),
    );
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
  run(toolContext, { pattern, path = ".", glob, ignoreCase, literal, context, limit }) {
    const target = absolutePath(path);
    const args = [
      ...(glob ? [`--glob=${glob}`] : []),
      ...COMMON,
      ...["--line-number", "--with-filename", "--no-heading", "--max-columns=500", "--max-columns-preview"],
      ...(ignoreCase ? ["--ignore-case"] : []),
      ...(literal ? ["--fixed-strings"] : []),
      ...(context ? [`--context=${context}`] : []),
      `--regexp=${pattern}`,
      ...(target === WORKSPACE ? [] : ["--", relativePath(target)]),
    ];
    return search(toolContext, 'rg "$@"', args, limit);
  },
});
