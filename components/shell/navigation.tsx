"use client";

import { Activity, Brain, Inbox, MessageSquare, Settings } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Badge } from "../ui/badge.tsx";
import { useInboxCount } from "./pulse.tsx";

/** Each area's own page, and then the other pages that belong to it. */
const AREAS = [
  ["Runs", Activity, ["/runs", "/pulls", "/schedules", "/costs", "/compare"]],
  ["Chat", MessageSquare, ["/chat", "/threads"]],
  ["Inbox", Inbox, ["/inbox"]],
  ["Memory", Brain, ["/memory"]],
  ["Settings", Settings, ["/settings", "/repos"]],
] as const;

export function Navigation(): ReactNode {
  const count = useInboxCount();
  const path = usePathname();
  return (
    <nav aria-label="Main" className="flex min-w-0 grow sm:gap-0.5 lg:flex-col">
      {AREAS.map(([label, Icon, [href, ...others]]) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={[href, ...others].some((page) => path.startsWith(page)) ? "page" : undefined}
          className="group relative flex h-8 items-center gap-2 rounded-md px-2 font-medium text-muted hover:bg-ink/4 hover:text-ink aria-[current]:bg-ink/7 aria-[current]:text-ink max-sm:h-11 max-sm:flex-1 max-sm:flex-col max-sm:justify-center max-sm:gap-0.5 max-sm:px-0 max-sm:text-[10px]/3 lg:gap-2.5"
        >
          <Icon className="size-4" strokeWidth={1.75} />
          {label}
          {href === "/inbox" && count > 0 && (
            <Badge
              tone="warn"
              className="ml-auto tabular-nums max-sm:absolute max-sm:top-0.5 max-sm:left-[calc(50%+0.5rem)] max-sm:h-4 max-sm:px-1"
            >
              {count}
            </Badge>
          )}
        </Link>
      ))}
    </nav>
  );
}
