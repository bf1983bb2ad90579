import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { DiffStat } from "../ui/diff.tsx";
import type { ShownFile } from "./file.tsx";

const ROW = "flex h-7 items-center gap-1.5 rounded-md px-2 -outline-offset-2 hover:bg-ink/6";

/** Returns the folders that all the files share after `prefix`, so that a chain of single folders takes one row. */
function sharedFolder(files: readonly ShownFile[], prefix: string): string {
  const [first = "", ...rest] = files.map(({ path }) => path);
  const next = first.slice(0, first.indexOf("/", prefix.length) + 1);
  return next && rest.every((path) => path.startsWith(next)) ? sharedFolder(files, next) : prefix;
}

export function FileTree({ files, prefix = "" }: { files: readonly ShownFile[]; prefix?: string }): ReactNode {
  const groups = Map.groupBy(files, ({ path }) => path.slice(0, path.indexOf("/", prefix.length) + 1) || path);
  return (
    <ul className={prefix ? "ml-3.5 border-l pl-1" : ""}>
      {[...groups].map(([name, inside]) => {
        const [file] = inside;
        const folder = sharedFolder(inside, name);
        return (
          <li key={name}>
            {name.endsWith("/") || !file ? (
              <details open>
                <summary className={`${ROW} text-muted`}>
                  <ChevronRight className="size-3 transition-transform [[open]>summary>&]:rotate-90" />
                  <span className="truncate">{folder.slice(prefix.length, -1)}</span>
                </summary>
                <FileTree files={inside} prefix={folder} />
              </details>
            ) : (
              <a href={`#${file.anchor}`} title={file.path} className={ROW}>
                <span className={`grow truncate ${file.after ? "" : "line-through"}`}>{name.slice(prefix.length)}</span>
                <DiffStat {...file} />
              </a>
            )}
          </li>
        );
      })}
    </ul>
  );
}
