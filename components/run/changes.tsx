import { FileDiff as FileDiffIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "../ui/card.tsx";
import { DiffFile, DiffStat, DiffView } from "../ui/diff.tsx";
import { Empty } from "../ui/empty.tsx";
import { plural } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";
import { parseDiff } from "../ui/parse-diff.ts";

export function Changes({ diff, truncated, live }: { diff: string; truncated: boolean; live: boolean }): ReactNode {
  if (!diff && !truncated)
    return <Empty icon={<FileDiffIcon />} title={live ? "No changes yet" : "This run changed no files"} />;
  // A truncated diff may end in the middle of a file.
  const lastFile = diff.lastIndexOf("\ndiff --git ") + 1;
  const files = parseDiff(diff) ?? parseDiff(diff.slice(0, lastFile));
  if (!files) return <DiffView diff={diff} />;
  const cutIn = truncated && /^diff --git a\/.* b\/(.*)/.exec(diff.slice(lastFile))?.[1];
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return (
    <div className="space-y-3">
      {truncated && (
        <Notice tone="warn">{`The diff is too large to keep whole${cutIn ? `, and ends in ${cutIn}` : ""}. The thread's workspace has the rest.`}</Notice>
      )}
      {files.length > 1 && (
        <Card className="overflow-clip">
          <h2 className="flex h-9 items-center justify-between border-b px-3 font-medium">
            {`${plural(files.length, "file")} changed`}
            <DiffStat added={sum("added")} removed={sum("removed")} />
          </h2>
          <ul className="py-1">
            {files.map((file, index) => (
              <li key={file.path}>
                <a
                  href={`#file-${index}`}
                  className="flex h-7 items-center justify-between gap-3 px-3 font-mono text-xs -outline-offset-2 hover:bg-sunken"
                >
                  <span className="truncate">{file.path}</span>
                  <DiffStat {...file} />
                </a>
              </li>
            ))}
          </ul>
        </Card>
      )}
      {files.map((file, index) => (
        <DiffFile key={file.path} id={`file-${index}`} file={file} />
      ))}
    </div>
  );
}
