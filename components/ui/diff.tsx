import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Badge } from "./badge.tsx";
import { Card } from "./card.tsx";
import { highlightLines } from "./highlight.tsx";
import { type DiffLine, type FileDiff, parseDiff } from "./parse-diff.ts";

/** A note shown under its line of the new file, or at the top of the file if the diff lacks that line. */
export interface DiffNote {
  file: string;
  line?: number | null;
  content: ReactNode;
}

const SIGNS = { "+": "added", "-": "removed", " ": "" };

export function DiffStat({ added, removed }: Pick<FileDiff, "added" | "removed">): ReactNode {
  return (
    <span className="shrink-0 space-x-1.5 font-mono text-xs">
      {added > 0 && <span className="text-good">{`+${added}`}</span>}
      {removed > 0 && <span className="text-bad">{`−${removed}`}</span>}
    </span>
  );
}

function Notes({ notes }: { notes: DiffNote[] }): ReactNode {
  return notes.map(({ content }, index) => (
    <div key={index} className="border-y bg-sunken px-3 py-2.5 font-sans text-sm first:border-t-0">
      {content}
    </div>
  ));
}

function Hunk({ path, lines, notes }: { path: string; lines: DiffLine[]; notes: DiffNote[] }): ReactNode {
  const coloured = highlightLines(lines.map(({ text }) => text).join("\n"), path);
  return (
    <div className="border-dashed py-1 not-first:border-t">
      {lines.map(({ sign, before, after }, index) => (
        <Fragment key={`${before}:${after}`}>
          <div className={`code-line ${SIGNS[sign]}`} data-line={after ?? before}>
            {sign === "+" ? (
              <ins>{coloured[index]}</ins>
            ) : sign === "-" ? (
              <del>{coloured[index]}</del>
            ) : (
              <span>{coloured[index]}</span>
            )}
          </div>
          {notes.length > 0 && <Notes notes={notes.filter(({ line }) => after !== undefined && line === after)} />}
        </Fragment>
      ))}
    </div>
  );
}

/** One file's changed lines, with no heading. */
export function DiffLines({ file, notes = [] }: { file: FileDiff; notes?: DiffNote[] }): ReactNode {
  const shown = new Set(file.hunks.flat().map(({ after }) => after));
  return (
    <div className="font-mono text-xs/5">
      <Notes notes={notes.filter(({ line }) => !line || !shown.has(line))} />
      {file.hunks.map((lines) => (
        <Hunk
          key={`${lines[0]?.before}:${lines[0]?.after}`}
          path={file.plain ? "" : file.path}
          lines={lines}
          notes={notes}
        />
      ))}
      {file.hunks.length === 0 && <p className="px-3 py-2 font-sans text-muted">No lines of text changed.</p>}
    </div>
  );
}

/** Files with more changed lines than this start collapsed. */
const OPEN_LINES = 400;

export function DiffFile({ file, notes = [], id }: { file: FileDiff; notes?: DiffNote[]; id?: string }): ReactNode {
  return (
    <Card id={id} className="overflow-clip">
      <details open={notes.length > 0 || file.added + file.removed <= OPEN_LINES} className="group/file">
        <summary className="flex min-h-9 items-center gap-2 px-3 py-1.5 -outline-offset-2 group-open/file:border-b">
          <ChevronRight className="text-muted transition-transform group-open/file:rotate-90" />
          <span className="wrap-anywhere grow font-mono text-xs">
            {file.from ? `${file.from} → ${file.path}` : file.path}
          </span>
          {file.change && <Badge>{file.change}</Badge>}
          <DiffStat {...file} />
        </summary>
        <DiffLines file={file} notes={notes} />
      </details>
    </Card>
  );
}

/** Shows a unified diff file by file. Notes on files outside the diff come first. */
export function DiffView({ diff, notes = [] }: { diff: string; notes?: DiffNote[] }): ReactNode {
  const files = parseDiff(diff);
  const elsewhere = notes.filter(({ file }) => !files?.some(({ path }) => path === file));
  return (
    <div className="space-y-3">
      {elsewhere.length > 0 && (
        <Card className="overflow-clip *:border-t-0 *:last:border-b-0">
          <Notes notes={elsewhere} />
        </Card>
      )}
      {files?.map((file, index) => (
        <DiffFile key={index} file={file} notes={notes.filter((note) => note.file === file.path)} />
      )) ?? <pre className="wrap-anywhere whitespace-pre-wrap rounded-lg border p-3 font-mono text-xs/5">{diff}</pre>}
    </div>
  );
}
