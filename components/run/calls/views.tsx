import { File } from "lucide-react";
import type { ReactNode } from "react";
import { relativePath } from "#core/call-line.ts";
import { highlightLines } from "../../ui/highlight.tsx";
import { escapeHiddenCharacters, terminalPieces } from "./ansi.ts";

export function Plain({ children, className = "" }: { children: ReactNode; className?: string }): ReactNode {
  return (
    <pre className={`wrap-anywhere whitespace-pre-wrap px-3 py-2 font-mono text-xs/5 ${className}`}>{children}</pre>
  );
}

export function Terminal({ output }: { output: string }): ReactNode {
  return (
    <Plain>
      {terminalPieces(output.trimEnd()).map(({ text, className }, index) =>
        className ? (
          <span key={index} className={className}>
            {text}
          </span>
        ) : (
          text
        ),
      )}
    </Plain>
  );
}

export function FileLines({
  path,
  text,
  startLine,
  lines,
}: {
  path: string;
  text: string;
  startLine: number;
  lines?: number;
}): ReactNode {
  const all = text.split("\n");
  const note = all
    .splice(lines ?? all.length)
    .join("\n")
    .trim();
  return (
    <div className="py-1.5 font-mono text-xs/5">
      {highlightLines(all.join("\n"), path).map((line, index) => (
        <div key={index} className="code-line" data-line={startLine + index}>
          <span>{line}</span>
        </div>
      ))}
      {note && <p className="px-3 pt-1 font-sans text-muted">{note}</p>}
    </div>
  );
}

function Path({ path }: { path: string }): ReactNode {
  return (
    <p className="wrap-anywhere flex gap-2 px-3">
      <File className="mt-1 size-3 text-muted" />
      {relativePath(path)}
    </p>
  );
}

const isRemark = (line: string): boolean => line === "No matches." || /^\[.*\.\]$/.test(line);

export function FileList({ output }: { output: string }): ReactNode {
  return (
    <ul className="py-2 font-mono text-xs/5">
      {output
        .split("\n")
        .filter(Boolean)
        .map((line, index) => (
          <li key={index}>
            {isRemark(line) ? <p className="px-3 font-sans text-muted">{line}</p> : <Path path={line} />}
          </li>
        ))}
    </ul>
  );
}

/** Shows ripgrep's output grouped by file. A match looks like `path:3:text`, and a context line like `path-4-text`. */
export function Matches({ output }: { output: string }): ReactNode {
  const lines = output.split("\n").filter((line) => line && line !== "--");
  const paths = [...new Set(lines.flatMap((line) => /^(.+?):\d+:/.exec(line)?.[1] ?? []))];
  // Try shorter paths first: a context line with a time, such as `log-1-at 12:30:45`, looks like a match in a longer
  // path.
  paths.sort((a, b) => a.length - b.length);
  const pathOf = (line: string): string =>
    paths.find((path) => line.startsWith(path) && /^([:-])\d+\1/.test(line.slice(path.length))) ?? "";
  return (
    <ul className="space-y-1.5 py-2 font-mono text-xs/5">
      {[...Map.groupBy(lines, pathOf)].map(([path, found]) => (
        <li key={path}>
          {path && <Path path={path} />}
          {found.map((line, index) => {
            const [, mark, number, text] = /^([:-])(\d+)\1(.*)/s.exec(line.slice(path.length)) ?? [];
            if (!path)
              return (
                <p key={index} className="px-3 font-sans text-muted">
                  {line}
                </p>
              );
            return (
              <div key={index} className={`code-line ${mark === "-" ? "text-muted" : ""}`} data-line={number}>
                <span>{text}</span>
              </div>
            );
          })}
        </li>
      ))}
    </ul>
  );
}

/** Shows a tool call's whole input, one field per row. */
export function CallInput({ input }: { input: unknown }): ReactNode {
  const fields = typeof input === "object" && input !== null ? Object.entries(input) : [["input", input]];
  if (fields.length === 0) return null;
  return (
    <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-0.5 px-3 py-2 font-mono text-xs/5">
      {fields.map(([name, value]) => (
        <div key={String(name)} className="contents">
          <dt className="wrap-anywhere max-w-28 text-muted">{String(name)}</dt>
          <dd className="wrap-anywhere min-w-0 whitespace-pre-wrap">
            {escapeHiddenCharacters(typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
