"use client";

import { type ReactNode, useEffect, useRef, useState } from "react";
import { keepRows } from "./keep-rows.ts";
import { RowContext, type RowOutcome } from "./row-actions.tsx";

export interface ListOptions {
  label?: string;
  className?: string;
  /** Shown in place of a list with no rows. */
  empty?: ReactNode;
  /** The outcomes of removed rows that the server knows about, by row key. */
  outcomes?: Record<string, RowOutcome>;
}

interface Row {
  key: string;
  node: ReactNode;
  gone?: boolean;
}

/** Removed rows are cleared after the page has been idle for this long. */
const IDLE_MS = 60_000;

function RowProvider({ row, known }: { row: Row; known?: RowOutcome }): ReactNode {
  const [reported, report] = useState<RowOutcome>();
  const outcome = row.gone ? (known ?? reported ?? { text: "No longer listed" }) : undefined;
  return <RowContext value={{ outcome, report }}>{row.node}</RowContext>;
}

export function StableRows({ rows, label, className = "", empty, outcomes }: ListOptions & { rows: Row[] }): ReactNode {
  const [last, setLast] = useState({ rows, shown: rows });
  const shown = last.rows === rows ? last.shown : keepRows(last.shown, rows);
  if (last.rows !== rows) setLast({ rows, shown });

  const list = useRef<HTMLUListElement>(null);
  const hasGoneRows = shown.length > rows.length;
  useEffect(() => {
    if (!hasGoneRows) return;
    const mounted = new AbortController();
    let wasUsed = false;
    for (const type of ["pointermove", "pointerdown", "keydown", "wheel"])
      addEventListener(type, () => (wasUsed = true), { signal: mounted.signal, passive: true });
    const timer = setInterval(() => {
      if (!wasUsed && !list.current?.matches(":hover")) setLast(({ rows }) => ({ rows, shown: rows }));
      wasUsed = false;
    }, IDLE_MS);
    return () => {
      mounted.abort();
      clearInterval(timer);
    };
  }, [hasGoneRows]);

  if (shown.length === 0) return empty;
  return (
    <ul ref={list} aria-label={label} className={`*:has-data-outcome:text-muted ${className}`}>
      {shown.map((row) => (
        <RowProvider key={row.key} row={row} known={outcomes?.[row.key]} />
      ))}
    </ul>
  );
}
