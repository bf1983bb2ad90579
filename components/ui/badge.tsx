import type { ComponentProps, ReactNode } from "react";

const TONES = {
  neutral: "bg-ink/6 text-muted",
  good: "bg-good/10 text-good",
  bad: "bg-bad/10 text-bad",
  warn: "bg-warn/10 text-warn",
  live: "bg-live/10 text-live",
};

export type Tone = keyof typeof TONES;

export function Badge({
  tone = "neutral",
  className = "",
  ...props
}: ComponentProps<"span"> & { tone?: Tone }): ReactNode {
  return (
    <span
      className={`inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 font-medium font-sans text-xs *:[svg]:size-3 ${TONES[tone]} ${className}`}
      {...props}
    />
  );
}
