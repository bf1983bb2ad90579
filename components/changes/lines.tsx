import { Plus, X } from "lucide-react";
import { Fragment, isValidElement, type ReactNode, use, useMemo, useRef } from "react";
import { Button } from "../ui/button.tsx";
import { highlightLines } from "../ui/highlight.tsx";
import { Textarea } from "../ui/input.tsx";
import type { DiffLine } from "../ui/parse-diff.ts";
import { DraftsContext, type Place, placeKey } from "./comments.ts";
import { changedWords, type Range, toPairs } from "./rows.ts";

const SIGNS = { "+": "added", "-": "removed", " ": "" };

/** Marks ranges of a highlighted line, whose pieces are strings, or spans that hold one. */
function withMarks(line: ReactNode, ranges: Range[]): ReactNode {
  if (ranges.length === 0) return line;
  let offset = 0;
  return [line].flat().flatMap((piece) => {
    const { children: text, className } = isValidElement<{ children: string; className?: string }>(piece)
      ? piece.props
      : { children: String(piece), className: undefined };
    const [start, end] = [offset, offset + text.length];
    offset = end;
    const cuts = [...new Set([start, ...ranges.flat().filter((cut) => cut > start && cut < end)])];
    return cuts.map((cut, index) => {
      const Tag = ranges.some(([from, to]) => cut >= from && cut < to) ? "mark" : "span";
      return (
        <Tag key={cut} className={className}>
          {text.slice(cut - start, (cuts[index + 1] ?? end) - start)}
        </Tag>
      );
    });
  });
}

function CommentBox({ place, text }: { place: Place; text: string }): ReactNode {
  const { set } = use(DraftsContext);
  const isNew = useRef(text === "");
  return (
    <div className="flex items-start gap-1 border-y bg-sunken p-2 font-sans text-sm">
      <Textarea
        aria-label={`Comment on line ${place.line}`}
        placeholder="What should change here?"
        autoFocus={isNew.current}
        dir="auto"
        value={text}
        onChange={({ target }) => set(place, target.value)}
      />
      <Button type="button" tone="quiet" size="icon" aria-label="Remove this comment" onClick={() => set(place)}>
        <X />
      </Button>
    </div>
  );
}

interface LinesProps {
  repo: string;
  path: string;
  lines: DiffLine[];
  split: boolean;
  /** True to leave out syntax colours. */
  plain: boolean;
}

/** A stretch of a diff, unified or side by side, in which each line can take a comment. */
export function Lines({ repo, path, lines, split, plain }: LinesProps): ReactNode {
  const { comments, set } = use(DraftsContext);
  const { pairs, code } = useMemo(() => {
    const pairs = toPairs(lines);
    const code = highlightLines(lines.map(({ text }) => text).join("\n"), plain ? "" : path);
    for (const [left, right] of pairs) {
      if (left === undefined || right === undefined || left === right) continue;
      const [removed, added] = changedWords(lines[left]?.text ?? "", lines[right]?.text ?? "");
      [code[left], code[right]] = [withMarks(code[left], removed), withMarks(code[right], added)];
    }
    return { pairs, code };
  }, [lines, path, plain]);
  const texts = new Map(comments.map((comment) => [placeKey(comment), comment.text]));

  function placeOf({ before = 0, after, text }: DiffLine): Place {
    return { repo, path, side: after ? "after" : "before", line: after ?? before, code: text };
  }
  function cell(index: number | undefined, isLeft = false): ReactNode {
    const line = lines[index ?? -1];
    if (!line || index === undefined) return <div className="bg-sunken" />;
    const place = placeOf(line);
    const Tag = line.sign === "+" ? "ins" : line.sign === "-" ? "del" : "span";
    return (
      <div className="group/line relative min-w-0">
        <div className={`code-line h-full ${SIGNS[line.sign]}`} data-line={isLeft ? line.before : place.line}>
          <Tag>
            {code[index]}
            {line.lacksNewline && <i className="ml-2 select-none font-sans text-muted">No newline at end of file</i>}
          </Tag>
        </div>
        <button
          type="button"
          aria-label={`Add a comment on ${place.side === "before" ? "removed line" : "line"} ${place.line}`}
          tabIndex={line.sign === " " ? -1 : undefined}
          onClick={() => set(place, texts.get(placeKey(place)) ?? "")}
          className="absolute top-0 left-0 flex h-5 w-11 cursor-pointer items-center pl-0.5 opacity-0 focus-visible:opacity-100 group-hover/line:opacity-100 noscript:hidden"
        >
          <Plus className="size-4 rounded bg-ink text-surface" />
        </button>
      </div>
    );
  }
  function commentOn(index: number | undefined): ReactNode {
    const line = texts.size > 0 ? lines[index ?? -1] : undefined;
    const text = line && texts.get(placeKey(placeOf(line)));
    return line && text !== undefined && <CommentBox place={placeOf(line)} text={text} />;
  }
  const keyOf = (index?: number): string => `${lines[index ?? -1]?.before}:${lines[index ?? -1]?.after}`;

  if (!split)
    return lines.map((_, index) => (
      <Fragment key={keyOf(index)}>
        {cell(index)}
        {commentOn(index)}
      </Fragment>
    ));
  return pairs.map(([left, right]) => (
    <Fragment key={keyOf(left ?? right)}>
      <div className="grid grid-cols-2 divide-x">
        {cell(left, true)}
        {cell(right)}
      </div>
      {left !== right && commentOn(left)}
      {commentOn(right)}
    </Fragment>
  ));
}
