import { ChevronRight, UnfoldVertical } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { readChangedFile } from "#app/(dashboard)/runs/[id]/changes/actions.ts";
import type { ChangedFile, FileVersion } from "#machine/history/files.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { DiffStat } from "../ui/diff.tsx";
import { plural } from "../ui/format.ts";
import type { DiffLine } from "../ui/parse-diff.ts";
import { Lines } from "./lines.tsx";
import { CONTEXT_STEP, toBlocks } from "./rows.ts";

export interface ShownFile extends ChangedFile {
  repo: string;
  anchor: string;
  hunks: DiffLine[][];
  plain: boolean;
  startsOpen: boolean;
}

const MODES: Record<string, string> = { 100644: "file", 100755: "executable", 120000: "link", 160000: "submodule" };

const IMAGE_TYPES = new Map(
  Object.entries({
    png: "png",
    jpg: "jpeg",
    jpeg: "jpeg",
    gif: "gif",
    webp: "webp",
    avif: "avif",
    ico: "x-icon",
    svg: "svg+xml",
  }),
);
const imageType = (path: string): string | undefined => IMAGE_TYPES.get(path.split(".").at(-1)?.toLowerCase() ?? "");

/** What git says about a file besides its lines. */
function notesOn({ before, after, isBinary }: ChangedFile): string[] {
  const kind = MODES[(after ?? before)?.mode ?? ""];
  const changesMode = before && after && before.mode !== after.mode;
  return [
    !before && "added",
    !after && "deleted",
    before && after && before.path !== after.path && "renamed",
    changesMode ? `mode ${before.mode} → ${after.mode}` : kind !== "file" && kind,
    isBinary && "binary",
  ].filter((note) => typeof note === "string");
}

const read = (...args: Parameters<typeof readChangedFile>): ReturnType<typeof readChangedFile> =>
  readChangedFile(...args).catch(() => ({ error: "The server did not answer." }));

function Picture({
  id,
  repo,
  label,
  version,
}: {
  id: string;
  repo: string;
  label: string;
  version: FileVersion;
}): ReactNode {
  const { blob, path } = version;
  const [{ content, error }, setRead] = useState<{ content?: string; error?: string }>({});
  useEffect(() => void read({ id, repo, blob, as: "base64" }).then(setRead), [id, repo, blob]);
  return (
    <figure className="grid min-w-0 flex-1 content-start justify-items-center gap-2 p-3">
      <figcaption className="font-medium text-muted text-xs">{label}</figcaption>
      {content === undefined ? (
        <p className="text-muted">{error ?? "Loading…"}</p>
      ) : (
        <img
          src={`data:image/${imageType(path)};base64,${content}`}
          alt={`${path}, ${label.toLowerCase()}`}
          className="max-h-96 max-w-full border bg-sunken"
        />
      )}
    </figure>
  );
}

function gapLabel(count?: number): string {
  if (!count) return "Show more lines";
  return `Show ${count > CONTEXT_STEP ? "more of " : ""}${plural(count, "unchanged line")}`;
}

function whyNoLines({ before, after, isBinary, added, removed }: ChangedFile): string {
  if (isBinary) return "This file is binary, or too large to show.";
  if (added + removed > 0) return "The diff was cut before the end of this file.";
  return before && after ? "Its content is the same." : "This file is empty.";
}

function FileBody({ id, file, split }: { id: string; file: ShownFile; split: boolean }): ReactNode {
  const { repo, path, before, after, hunks, plain } = file;
  const [context, setContext] = useState<{ blob: string; text: string[]; opened: Record<number, number> }>();
  const [error, setError] = useState<string>();
  // A live run can change the file again, which outdates the lines that were read.
  const current = context?.blob === after?.blob ? context : undefined;
  const blocks = useMemo(() => toBlocks(hunks, current?.text, current?.opened), [hunks, current]);

  async function showMore(index: number): Promise<void> {
    const { blob = "" } = after ?? {};
    const { content, error } = current ? { content: "", error: undefined } : await read({ id, repo, blob, as: "text" });
    setError(error);
    if (content === undefined) return;
    const { text = content.replace(/\n$/, "").split("\n"), opened = {} } = current ?? {};
    setContext({ blob, text, opened: { ...opened, [index]: (opened[index] ?? 0) + CONTEXT_STEP } });
  }

  const pictures = Object.entries({ Before: before, After: after }).flatMap(([label, version]) =>
    version && imageType(version.path) && version.mode.startsWith("100") ? (
      <Picture key={label} id={id} repo={repo} label={label} version={version} />
    ) : (
      []
    ),
  );
  return (
    <>
      {pictures.length > 0 && <div className="flex divide-x not-last:border-b">{pictures}</div>}
      {hunks.length > 0 && (
        <div className="font-mono text-xs/5">
          {blocks.map((block) =>
            block.kind === "lines" ? (
              <Lines
                key={block.index}
                repo={repo}
                path={path}
                lines={block.lines}
                split={split && Boolean(before && after)}
                plain={plain}
              />
            ) : (
              <button
                key={`gap ${block.index}`}
                type="button"
                onClick={() => showMore(block.index)}
                className="flex h-7 w-full cursor-pointer items-center gap-2 bg-sunken px-3.5 font-sans text-muted -outline-offset-2 hover:text-ink"
              >
                <UnfoldVertical />
                {gapLabel(block.count)}
              </button>
            ),
          )}
        </div>
      )}
      {hunks.length + pictures.length === 0 && <p className="px-3 py-2 text-muted">{whyNoLines(file)}</p>}
      {error && (
        <p role="alert" className="border-t px-3 py-2 text-bad">
          {error}
        </p>
      )}
    </>
  );
}

interface FileProps {
  id: string;
  file: ShownFile;
  split: boolean;
  isViewed: boolean;
  onViewed(isViewed: boolean): void;
}

export function FileCard({ id, file, split, isViewed, onViewed }: FileProps): ReactNode {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? (file.startsOpen && !isViewed);
  const { before, path } = file;
  return (
    <Card id={file.anchor} role="region" aria-label={path} className="scroll-mt-14 overflow-clip">
      <div
        className={`sticky top-12 z-1 flex min-h-9 flex-wrap items-center gap-x-2 bg-surface pr-3 ${open ? "border-b" : ""}`}
      >
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setToggled(!open)}
          className="flex min-h-9 min-w-40 flex-1 cursor-pointer items-center gap-2 py-1.5 pl-3 text-left -outline-offset-2"
        >
          <ChevronRight className={`text-muted transition-transform ${open ? "rotate-90" : ""}`} />
          <span className="wrap-anywhere font-mono text-xs">
            {before && before.path !== path ? `${before.path} → ${path}` : path}
          </span>
        </button>
        {notesOn(file).map((note) => (
          <Badge key={note}>{note}</Badge>
        ))}
        <DiffStat {...file} />
        <label className="flex h-7 items-center gap-1.5 pl-1 text-muted text-xs noscript:hidden">
          <input
            type="checkbox"
            checked={isViewed}
            onChange={({ target }) => {
              onViewed(target.checked);
              setToggled(undefined);
            }}
          />
          Viewed
        </label>
      </div>
      {open && <FileBody id={id} file={file} split={split} />}
    </Card>
  );
}
