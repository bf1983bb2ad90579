import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { relativePath } from "#core/call-line.ts";
import { WORKSPACE } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { isUnder } from "#core/paths.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { readPath } from "./files.ts";
import { escapeRegex } from "./glob.ts";
import { listFiles } from "./list-files.ts";
import { absolutePath } from "./paths.ts";
import type { ToolContext } from "./tool.ts";

const MAX_SUGGESTIONS = 3;

/** Returns the files beside a path whose names are near to its own, and those of the same name in other folders. */
async function nearPaths(context: ToolContext, wanted: string): Promise<string[]> {
  const { dir, base, name } = posix.parse(wanted);
  const [folder, elsewhere = []] = await Promise.all([
    readPath(await sandboxOf(context), dir),
    isUnder(WORKSPACE, wanted) ? listFiles(context, { target: WORKSPACE, paths: `(?i)/${escapeRegex(base)}$` }) : [],
  ]);
  const isNear = (other: string): boolean =>
    posix.parse(other).name.toLowerCase() === name.toLowerCase() ||
    distance(other.toLowerCase(), base.toLowerCase()) <= Math.min(2, name.length / 2);
  const beside = folder?.kind === "folder" ? folder.names.map((other) => posix.basename(other)) : [];
  return [...new Set([...beside.filter(isNear).map((other) => posix.join(dir, other)), ...elsewhere])]
    .filter((path) => path !== wanted)
    .sort((a, b) => distance(a, wanted) - distance(b, wanted));
}

/** Returns the error for a path that does not exist, with the names that the model may have meant. */
export async function missingPathError(context: ToolContext, path: string, kind = "file"): Promise<AppError> {
  const near = await nearPaths(context, absolutePath(path)).catch(() => []);
  const names = near.filter((other) => context.gate.mayRead(other)).slice(0, MAX_SUGGESTIONS);
  const hint = names.length > 0 ? ` Did you mean ${names.map(relativePath).join(" or ")}?` : "";
  return new AppError("not_found", `There is no ${kind} ${path}.${hint}`);
}
