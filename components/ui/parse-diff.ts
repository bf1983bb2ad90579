import { parsePatch, type StructuredPatch } from "diff";

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  path: string;
  /** Where a moved file was. */
  from?: string;
  change?: "added" | "deleted";
  added: number;
  removed: number;
  hunks: DiffLine[][];
  /** Its diff is too large to colour. */
  plain: boolean;
}

function linesOf({ oldStart, newStart, lines }: StructuredPatch["hunks"][number]): DiffLine[] {
  let [before, after] = [oldStart, newStart];
  return lines
    .filter((line) => !line.startsWith("\\"))
    .map((line) => {
      const sign = line[0] === "+" || line[0] === "-" ? line[0] : " ";
      return {
        sign,
        text: line.slice(1),
        before: sign === "+" ? undefined : before++,
        after: sign === "-" ? undefined : after++,
      };
    });
}

/** Colouring shares the server's event loop. */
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

/** The files of a unified diff. Undefined if it cannot be read, as when it was cut short. */
export function parseDiff(diff: string): FileDiff[] | undefined {
  try {
    return parsePatch(diff)
      .map((patch) => toFile(patch, diff.length > MAX_COLOURED_CHARACTERS))
      .filter(({ path }) => path);
  } catch {
    return undefined;
  }
}
