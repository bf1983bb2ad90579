import Link from "next/link";
import type { ReactNode } from "react";

export interface Tab {
  href: string;
  label: string;
  current: boolean;
  count?: number;
}

/** Links between the views of one page. */
export function Tabs({ label, tabs, className = "" }: { label: string; tabs: Tab[]; className?: string }): ReactNode {
  return (
    <nav aria-label={label} className={`flex gap-1 overflow-x-auto ${className}`}>
      {tabs.map(({ href, label, current, count }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={current ? "page" : undefined}
          className="inline-flex h-7 shrink-0 items-center justify-center gap-1.5 rounded-md px-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:bg-ink/7 aria-[current]:text-ink"
        >
          {label}
          {count !== undefined && <span className="font-normal text-muted text-xs tabular-nums">{count}</span>}
        </Link>
      ))}
    </nav>
  );
}
