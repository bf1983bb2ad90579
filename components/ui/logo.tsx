import type { ReactNode } from "react";

export function Logo({ className = "size-5" }: { className?: string }): ReactNode {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true" className={`shrink-0 ${className}`}>
      <rect width="24" height="24" rx="6" className="fill-ink" />
      <path d="M7 8c8 0 2 8 10 8" fill="none" strokeWidth="1.8" className="stroke-page" />
      <g className="fill-page">
        <circle cx="7" cy="8" r="2.2" />
        <circle cx="17" cy="16" r="2.2" />
        <circle cx="17" cy="8" r="1.3" />
        <circle cx="7" cy="16" r="1.3" />
      </g>
    </svg>
  );
}
