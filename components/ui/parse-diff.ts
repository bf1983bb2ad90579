import { parsePatch, type StructuredPatch } from "diff";

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
  before?: number;
  after?: number;
  /** The line ends its file, with no newline after it. */
  lacksNewline?: true;
}

export interface FileDiff {
  path: string;
  /** The previous path of a renamed file. */
  from?: string;
  change?: "added" | "deleted";
  added: number;
  removed: number;
  hunks: DiffLine[][];
  /** True if the diff is too large for syntax highlighting. */
  plain: boolean;
}

function linesOf({ oldStart, newStart, lines }: StructuredPatch["hunks"][number]): DiffLine[] {
  let [before, after] = [oldStart, newStart];
  return lines.flatMap((line, index): DiffLine | [] => {
    if (line.startsWith("\\")) return [];
    const sign = line[0] === "+" || line[0] === "-" ? line[0] : " ";
    return {
      sign,
      text: line.slice(1),
      before: sign === "+" ? undefined : before++,
      after: sign === "-" ? undefined : after++,
      ...(lines[index + 1]?.startsWith("\\") && { lacksNewline: true }),
    };
  });
}

/** Highlighting blocks the server's event loop, so larger diffs are shown plain. */
const MAX_COLOURED_CHARACTERS = 100_000;

function toFile(patch: StructuredPatch, plain: boolean): FileDiff {
  const [from, to] = [patch.oldFileName, patch.newFileName].map((name) =>
    name === "/dev/null" ? undefined : patch.isGit ? name?.replace(/^[ab]\//, "") : name,
  );
  const hunks = patch.hunks.map(linesOf);
  const count = (sign: string): number => hunks.flat().filter((line) => line.sign === sign).length;
  return {
    path: to ?? from ?? "",
    from: to && from !== to ? from : undefined,
    change: patch.isCreate || !from ? "added" : patch.isDelete || !to ? "deleted" : undefined,
    added: count("+"),
    removed: count("-"),
    plain,
    hunks,
  };
}

/** Parses a unified diff into files. Returns undefined if it cannot be parsed, for example because it was truncated. */
export function parseDiff(diff: string): FileDiff[] | undefined {
  try {
    return parsePatch(diff)
      .map((patch) => toFile(patch, diff.length > MAX_COLOURED_CHARACTERS))
      .filter(({ path }) => path);
  } catch {
    return undefined;
  }
}
