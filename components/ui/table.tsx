import type { ComponentProps, ReactNode } from "react";
import { Card } from "./card.tsx";

interface TableProps {
  label: string;
  /** The `Th` cells. */
  head: ReactNode;
  /** The `tr` rows. */
  children: ReactNode;
}

/** A table that scrolls sideways on a narrow screen, also by keyboard. */
export function Table({ label, head, children }: TableProps): ReactNode {
  return (
    <Card role="group" aria-label={label} tabIndex={0} className="relative overflow-x-auto">
      <table className="w-full text-left">
        <thead className="border-b">
          <tr>{head}</tr>
        </thead>
        <tbody className="divide-y">{children}</tbody>
      </table>
    </Card>
  );
}

interface Cell {
  numeric?: boolean;
}

export function Th({ numeric, className = "", ...props }: ComponentProps<"th"> & Cell): ReactNode {
  return (
    <th
      scope="col"
      className={`h-9 whitespace-nowrap px-3 font-medium text-muted text-xs first:pl-4 last:pr-4 ${numeric ? "text-right" : ""} ${className}`}
      {...props}
    />
  );
}

export function Td({ numeric, className = "", ...props }: ComponentProps<"td"> & Cell): ReactNode {
  return (
    <td
      className={`px-3 py-2.5 first:pl-4 last:pr-4 ${numeric ? "whitespace-nowrap text-right tabular-nums" : ""} ${className}`}
      {...props}
    />
  );
}
