import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { relativePath } from "#core/call-line.ts";

const MAX_DIFF_CHARACTERS = 200_000;
/** Diffing blocks the server's event loop, so its time is limited. */
const MAX_FILE_MS = 50;
const MAX_CALL_MS = 250;
const ORDINARY = { characters: 200_000, lines: 200 };
const STYLE = { context: 3, headerOptions: FILE_HEADERS_ONLY };

interface Changed {
  path: string;
  moveTo?: string;
  before: string;
  after: string;
}

const cpuMs = (): number => process.threadCpuUsage().user / 1000;

function diffOfFile({ path, moveTo = path, before, after }: Changed): string | undefined {
  const [from, to] = [relativePath(path), relativePath(moveTo)];
  const within = (limit: { maxEditLength: number } | { timeout: number }): string | undefined =>
    createTwoFilesPatch(from, to, before, after, undefined, undefined, { ...limit, ...STYLE });
  // Small edits are limited by size first, because a busy machine can stall past any time limit and lose the diff.
  const isOrdinary = before.length + after.length <= ORDINARY.characters;
  return (isOrdinary && within({ maxEditLength: ORDINARY.lines })) || within({ timeout: MAX_FILE_MS });
}

/** Returns a unified diff for the run page, without the files that would make it too large or too slow. */
export function unifiedDiff(files: readonly Changed[]): string {
  const deadline = cpuMs() + MAX_CALL_MS;
  let combined = "";
  for (const file of files) {
    const diff = diffOfFile(file) ?? "";
    if (combined.length + diff.length <= MAX_DIFF_CHARACTERS) combined += diff;
    if (cpuMs() > deadline) break;
  }
  return combined;
}
