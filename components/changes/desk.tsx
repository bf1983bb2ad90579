"use client";

import { Columns2, Rows2 } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { RepoChanges } from "#surfaces/dashboard/run/changes.ts";
import { Button } from "../ui/button.tsx";
import { DiffStat } from "../ui/diff.tsx";
import { plural } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";
import { parseDiff } from "../ui/parse-diff.ts";
import { type Comment, type Drafts, DraftsContext, placeKey, useStored } from "./comments.ts";
import { FileCard, type ShownFile } from "./file.tsx";
import { SendComments } from "./send-comments.tsx";
import { FileTree } from "./tree.tsx";

/** A longer file starts folded, and so does every file once the page has its share of lines. */
const MAX_OPEN_LINES = { file: 400, page: 3000 };
const MAX_OPEN_FILES = 100;

function toShownFiles({ repo, files, diff }: RepoChanges): ShownFile[] {
  // A diff that was cut can end in the middle of a file.
  const parsed = parseDiff(diff) ?? parseDiff(diff.slice(0, diff.lastIndexOf("\ndiff --git ") + 1)) ?? [];
  const patches = Map.groupBy(parsed, ({ path }) => path);
  let room = MAX_OPEN_LINES.page;
  return files.map((file, index) => {
    const hunks = patches.get(file.path)?.flatMap((patch) => patch.hunks) ?? [];
    const size = hunks.flat().length;
    const startsOpen = size <= Math.min(MAX_OPEN_LINES.file, room) && index < MAX_OPEN_FILES;
    if (startsOpen) room -= size;
    const anchor = `file-${encodeURIComponent(`${repo}:${file.path}`)}`;
    return { ...file, repo, anchor, hunks, plain: parsed[0]?.plain ?? false, startsOpen };
  });
}

interface DeskProps {
  run: { id: string; thread: string; repo: string | null };
  repos: RepoChanges[];
  /** Shown in place of the files if there are none. */
  empty: ReactNode;
}

/** A run's changes, for reading and commenting on. */
export function Desk({ run, repos, empty }: DeskProps): ReactNode {
  const [split, setSplit] = useStored("changes:split", false);
  const [viewed, setViewed] = useStored<string[]>(`changes:viewed:${run.thread}`, []);
  const [comments, setComments] = useStored<Comment[]>(`changes:comments:${run.id}`, []);
  const drafts: Drafts = {
    comments,
    set(place, text) {
      const index = comments.findIndex((comment) => placeKey(comment) === placeKey(place));
      const replacement = text === undefined ? [] : [{ ...place, text }];
      setComments(index === -1 ? [...comments, ...replacement] : comments.toSpliced(index, 1, ...replacement));
    },
  };
  const shown = useMemo(
    () => repos.filter(({ files }) => files.length > 0).map((repo) => ({ ...repo, files: toShownFiles(repo) })),
    [repos],
  );
  const all = shown.flatMap(({ files }) => files);
  const sum = (key: "added" | "removed"): number => all.reduce((total, file) => total + file[key], 0);
  const namesRepos = shown.some(({ repo }) => repo !== run.repo);

  function fileCard(file: ShownFile): ReactNode {
    // A file that changes again is no longer marked as viewed.
    const version = `${file.anchor} ${file.before?.blob} ${file.after?.blob}`;
    const onViewed = (isViewed: boolean): void =>
      setViewed(isViewed ? [...viewed, version] : viewed.filter((other) => other !== version));
    return (
      <FileCard
        key={file.anchor}
        id={run.id}
        file={file}
        split={split}
        isViewed={viewed.includes(version)}
        onViewed={onViewed}
      />
    );
  }

  return (
    <DraftsContext value={drafts}>
      <div className="grid grid-cols-1 gap-3">
        {all.length === 0 ? (
          empty
        ) : (
          <div className="grid grid-cols-1 items-start gap-x-4 gap-y-3 lg:grid-cols-[15rem_minmax(0,1fr)]">
            <div className="flex items-center gap-3 lg:col-span-2">
              <h2 className="font-medium">{`${plural(all.length, "file")} changed`}</h2>
              <DiffStat added={sum("added")} removed={sum("removed")} />
              <Button type="button" size="small" onClick={() => setSplit(!split)} className="ml-auto noscript:hidden">
                {split ? <Rows2 /> : <Columns2 />}
                {split ? "Unified view" : "Split view"}
              </Button>
            </div>
            <nav
              aria-label="Changed files"
              className="max-h-56 overflow-y-auto lg:sticky lg:top-15 lg:max-h-[calc(100dvh-10rem)]"
            >
              {shown.map(({ repo, files }) => (
                <div key={repo}>
                  {namesRepos && <p className="truncate px-2 py-1 font-medium">{repo}</p>}
                  <FileTree files={files} />
                </div>
              ))}
            </nav>
            <div className="space-y-6">
              {shown.map(({ repo, files, truncated, leavesOutOthers }) => (
                <div key={repo} className="space-y-3">
                  {namesRepos && <h3 className="wrap-anywhere font-medium">{repo}</h3>}
                  {leavesOutOthers && (
                    <Notice>Other people's commits, which this run pulled or merged in, are left out.</Notice>
                  )}
                  {truncated && (
                    <Notice tone="warn">
                      These changes are too large to show whole. Pull the branch to see the rest.
                    </Notice>
                  )}
                  {files.map(fileCard)}
                </div>
              ))}
            </div>
          </div>
        )}
        <SendComments run={run} drafts={drafts} onSent={() => setComments([])} />
      </div>
    </DraftsContext>
  );
}
