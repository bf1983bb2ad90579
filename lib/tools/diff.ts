import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { relativePath } from "#core/call-line.ts";

const MAX_DIFF_CHARACTERS = 200_000;
/** Diffing shares the server's event loop. */
const MAX_DIFF_MS = 50;

/** A unified diff for the run page, or nothing if it would be too large or too slow. */
export function diffOf(path: string, before: string, after: string, newPath = path): string {
  const options = { timeout: MAX_DIFF_MS, context: 3, headerOptions: FILE_HEADERS_ONLY };
  const diff = createTwoFilesPatch(
    relativePath(path),
    relativePath(newPath),
    before,
    after,
    undefined,
    undefined,
    options,
  );
  return diff && diff.length <= MAX_DIFF_CHARACTERS ? diff : "";
}
