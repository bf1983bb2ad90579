"use client";

import {
  Activity,
  Brain,
  CalendarClock,
  ChartColumn,
  GitPullRequest,
  Inbox,
  MessageSquare,
  Settings,
} from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Badge } from "../ui/badge.tsx";
import { useInboxCount } from "./pulse.tsx";

const PAGES = [
  ["/runs", "Runs", Activity],
  ["/chat", "Chat", MessageSquare],
  ["/inbox", "Inbox", Inbox],
  ["/pulls", "Pull requests", GitPullRequest],
  ["/costs", "Costs", ChartColumn],
  ["/schedules", "Schedules", CalendarClock],
  ["/memory", "Memory", Brain],
  ["/settings", "Settings", Settings],
] as const;

export function Navigation(): ReactNode {
  const count = useInboxCount();
  const path = usePathname();
  return (
    <nav
      aria-label="Main"
      className="flex min-w-0 grow justify-between max-sm:overflow-x-auto sm:justify-start sm:gap-0.5 lg:flex-col"
    >
      {PAGES.map(([href, label, Icon]) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={path.startsWith(href) ? "page" : undefined}
          className="group relative flex h-8 items-center gap-2 rounded-md px-2 font-medium max-md:justify-center text-muted hover:bg-ink/4 hover:text-ink aria-[current]:bg-ink/7 aria-[current]:text-ink lg:gap-2.5"
        >
          <Icon className="size-4" strokeWidth={1.75} />
          <span className="max-md:sr-only">{label}</span>
          {href === "/inbox" && count > 0 && (
            <Badge
              tone="warn"
              className="ml-auto tabular-nums max-md:absolute max-md:-top-0.5 max-md:-right-1.5 max-md:h-4 max-md:px-1"
            >
              {count}
            </Badge>
          )}
        </Link>
      ))}
    </nav>
  );
}
