import Link from "next/link";
import type { ReactNode } from "react";
import type { RunEvent } from "#core/events.ts";
import { DiffLines, DiffStat } from "../../ui/diff.tsx";
import { plural } from "../../ui/format.ts";
import { parseDiff } from "../../ui/parse-diff.ts";

type Changed = RunEvent<"files_changed">;

const total = (changes: readonly Changed[], key: "files" | "added" | "removed"): number =>
  changes.reduce((sum, change) => sum + change[key], 0);

function RepoFiles({ change: { root, files, paths, diff }, rich }: { change: Changed; rich: boolean }): ReactNode {
  const inRepo = (path: string): string => (root ? `${root}/${path}` : path);
  const parsed = rich && diff && parseDiff(diff);
  if (!parsed)
    return (
      <p className="wrap-anywhere border-t px-3 py-2 font-mono text-xs/5">
        {paths.map(inRepo).join(", ") + (files > paths.length ? ` and ${files - paths.length} more` : "")}
      </p>
    );
  return parsed.map((file, index) => (
    <div key={index} className="border-t">
      <p className="flex justify-between gap-2 px-3 pt-2 font-mono text-xs">
        <span className="wrap-anywhere">
          {(file.from ? `${file.from} → ` : "") + inRepo(file.path) + (file.change ? ` (${file.change})` : "")}
        </span>
        <DiffStat {...file} />
      </p>
      <DiffLines file={file} />
    </div>
  ));
}

/** Sums up what a call changed, for its card's heading. */
export function ChangedStat({ changes }: { changes: readonly Changed[] }): ReactNode {
  const files = total(changes, "files");
  return (
    files > 0 && (
      <>
        <span className="shrink-0 text-muted text-xs max-sm:sr-only">{plural(files, "file")}</span>
        <DiffStat added={total(changes, "added")} removed={total(changes, "removed")} />
      </>
    )
  );
}

interface ChangedProps {
  run: string;
  seq: number;
  changes: readonly Changed[];
  /** False for a collapsed card, which only names the files. */
  rich: boolean;
}

/** Shows the files that a call changed, with their lines if there are few. */
export function ChangedFiles({ run, seq, changes, rich }: ChangedProps): ReactNode {
  const shown = changes.filter(({ files }) => files > 0);
  if (shown.length === 0) return null;
  return (
    <>
      {shown.map((change) => (
        <RepoFiles key={change.seq} change={change} rich={rich} />
      ))}
      <Link
        href={`/runs/${run}/changes?step=${seq}`}
        prefetch={false}
        className="block border-t px-3 py-1.5 font-medium text-muted text-xs -outline-offset-2 hover:text-ink"
      >
        Review what this call changed
      </Link>
    </>
  );
}
