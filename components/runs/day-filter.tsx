"use client";

import type { ReactNode } from "react";

/** A filter by day, in UTC, that applies itself once the day is complete. */
export function DayFilter({ name, label, given = "" }: { name: string; label: string; given?: string }): ReactNode {
  return (
    <label
      title="Days are in UTC"
      className={`flex min-h-7 shrink-0 items-center gap-1.5 rounded-md border px-2 font-medium text-xs ${given ? "border-edge bg-ink/6" : "border-edge/80 border-dashed text-muted"}`}
    >
      {label}
      <input
        key={given}
        type="date"
        name={name}
        defaultValue={given}
        min="2000-01-01"
        max="9999-12-31"
        // A year that is still being typed, such as 0020, is below `min`.
        onChange={({ currentTarget: box }) => box.validity.valid && box.form?.requestSubmit()}
        className="bg-transparent font-normal"
      />
    </label>
  );
}
