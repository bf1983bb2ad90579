import { posix } from "node:path";
import { z } from "zod";
import { relativePath } from "#core/call-line.ts";
import { WORKSPACE } from "#core/constants.ts";
import { isAppError } from "#core/errors.ts";
import type { ToolResult } from "#core/tool.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { globRegex, looseGlobRegex } from "./glob.ts";
import { DEFAULT_FOUND_FILES } from "./limits.ts";
import { type Listing, listFiles, MAX_FILES, SEARCH_TIMEOUT_MS } from "./list-files.ts";
import { missingPathError } from "./missing.ts";
import { MAX_BYTES, truncateOutput, withNote } from "./output.ts";
import { absolutePath, pathField } from "./paths.ts";
import { filterReadable, refuseLinkToUnreadable } from "./readable.ts";
import type { ToolContext } from "./tool.ts";
import { tool } from "./tool.ts";

const IGNORED_NOTE = "Files that git ignores are skipped, unless the path is such a file or folder.";

const limitNote = (limit: number): string =>
  `[Only the first ${limit} lines are shown. Narrow the search, or raise the limit.]`;

async function requireFiles(context: ToolContext, path: string, listing: Omit<Listing, "target">): Promise<string[]> {
  const files = await listFiles(context, { ...listing, target: absolutePath(path) });
  if (!files) throw await missingPathError(context, path, "file or folder");
  return files;
}

/** The files to search, and a note if the glob was not taken as written. */
interface Selection extends Pick<Listing, "paths" | "invert"> {
  note?: string;
}

function strictSelection(glob: string, path: string): Selection {
  const invert = glob.startsWith("!");
  const folders = [absolutePath(path), WORKSPACE];
  if (!invert) return { paths: globRegex(glob, folders) };
  // Leaving out a folder leaves out its files.
  return { paths: globRegex(glob.slice(1).replace(/\/$/, ""), folders).replace(/\$$/, "(?:/|$$)"), invert };
}

const looseSelection = (glob: string, path: string): Selection => ({
  paths: looseGlobRegex(glob, absolutePath(path)),
  note: "The glob matches no file as written, so it was matched at any depth, and against folders too.",
});

const limitField = z
  .number()
  .positive()
  .transform((limit) => Math.min(Math.ceil(limit), MAX_FILES - 1));

const globField = z.string().max(4096);

export const find = tool({
  name: "find",
  description: "Find files by a glob",
  needs: "read",
  workspace: true,
  input: z.object({ pattern: globField, path: pathField.optional(), limit: limitField.default(DEFAULT_FOUND_FILES) }),
  async run(context, { pattern, path = ".", limit }) {
    const glob = pattern || "*";
    for (const selection of [strictSelection(glob, path), looseSelection(glob, path)]) {
      const files = await requireFiles(context, path, selection);
      if (files.length === 0) continue;
      const names = files.slice(0, limit).map((file) => posix.relative(absolutePath(path), file) || path);
      // The note is part of the output, so that it is still there when a long list is cut in the middle.
      const output = [...names, ...(files.length > limit ? [limitNote(limit)] : [])].join("\n");
      return { output: withNote(await truncateOutput(await sandboxOf(context), { output }), selection.note) };
    }
    return { output: withNote("No matches.", IGNORED_NOTE) };
  },
});

/** One way to read a pattern, as options for ripgrep, and a note if it is not the way that was asked for. */
interface Reading {
  options: string[];
  note?: string;
}

/** Returns the readings of a pattern in the order to try them, so that a special character cannot hide a match. */
function readingsOf(pattern: string, literal = false): Reading[] {
  const asText = ["--fixed-strings", `--regexp=${pattern}`];
  if (literal) return [{ options: asText }];
  const asRegex = (regex: string, note: string): Reading[] =>
    regex === pattern ? [] : [{ options: [`--regexp=${regex}`], note }];
  // In the syntax of `git grep`, these characters are special only after a backslash.
  const basic = pattern.replace(/\\.|[(){}|+?]/gs, (token) =>
    token.length === 1 ? `\\${token}` : /[(){}|+?]/.test(token) ? token.slice(1) : token,
  );
  return [
    { options: [`--regexp=${pattern}`] },
    ...(/[\\.+*?()|[\]{}^$]/.test(pattern)
      ? [{ options: asText, note: "The pattern found nothing as a regular expression, so it was taken as plain text." }]
      : []),
    ...asRegex(basic, "The pattern found nothing in ripgrep's syntax, so it was read in that of git grep."),
    ...asRegex(pattern.replace(/(?<!\\)\$$/, "\\r$$"), "These lines end in CRLF."),
  ];
}

async function printMatches(context: ToolContext, args: string[], limit: number): Promise<ToolResult> {
  const sandbox = await sandboxOf(context);
  const script = `rg "$@" | sed -e '${limit + 1}i ${limitNote(limit)}' -e ${limit + 1}Q; exit "\${PIPESTATUS[0]}"`;
  const argv = [
    ...["bash", "-c", script, "rg", "--no-config", "--color=never", "--threads=1", "--line-number", "--with-filename"],
    ...["--no-heading", "--max-columns=500", "--max-columns-preview", ...args],
  ];
  const request = { argv, timeoutMs: SEARCH_TIMEOUT_MS, maxBytes: MAX_BYTES };
  const result = await sandbox.call("exec", request, context.signal);
  const lines = (await truncateOutput(sandbox, result)).replace(/\n$/, "");
  const output = withNote(lines, result.timedOut ? "The search ran out of time." : undefined);
  // ripgrep exits 1 when nothing matches, and 141 when `sed` closes the pipe at the limit.
  return { output: output || "No matches.", isError: ![0, 1, 141].includes(result.exitCode ?? -1) };
}

/** Returns which files a glob selects, or undefined if it matches none however it is read. */
async function selectFiles(context: ToolContext, path: string, glob?: string): Promise<Selection | undefined> {
  if (!glob) return {};
  for (const selection of [strictSelection(glob, path), looseSelection(glob, path)])
    if ((await requireFiles(context, path, selection)).length > 0) return selection;
  return undefined;
}

export const grep = tool({
  name: "grep",
  description: "Search the text of files",
  needs: "read",
  workspace: true,
  input: z.object({
    pattern: z.string(),
    path: pathField.optional(),
    glob: globField.optional(),
    ignoreCase: z.boolean().optional(),
    literal: z.boolean().optional(),
    context: z.int().nonnegative().optional(),
    limit: limitField.default(100),
  }),
  async run(context, { pattern, path = ".", glob, ignoreCase, literal, context: around = 0, limit }) {
    await refuseLinkToUnreadable(context, path);
    const selection = await selectFiles(context, path, glob);
    if (!selection) return { output: withNote("No matches.", `No file matches the glob ${glob}. ${IGNORED_NOTE}`) };

    let patternError: unknown;
    for (const { options, note } of readingsOf(pattern, literal)) {
      const containing = [...(ignoreCase ? ["--ignore-case"] : []), ...options];
      const matching = await requireFiles(context, path, { ...selection, containing }).catch((error) => {
        if (!isAppError(error) || error.code !== "invalid") throw error;
        if (!note) patternError = error;
        return [];
      });
      // Listing the files first keeps unreadable files' lines out of the output.
      const files = (await filterReadable(context, matching)).slice(0, limit + 1).map(relativePath);
      if (files.length === 0) continue;
      const result = await printMatches(context, [`--context=${around}`, ...containing, "--", ...files], limit);
      return { ...result, output: [selection.note, note].reduce<string>(withNote, result.output) };
    }
    if (patternError) throw patternError;
    return { output: withNote("No matches.", `${IGNORED_NOTE} So are files that this run may not read.`) };
  },
});
