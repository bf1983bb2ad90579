import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./badge.tsx";
import { Message } from "./code.tsx";

const STYLES = {
  neutral: [Info, "bg-sunken", "text-muted"],
  live: [Info, "border-live/25 bg-live/5", "text-live"],
  good: [CircleCheck, "border-good/25 bg-good/5", "text-good"],
  warn: [TriangleAlert, "border-warn/25 bg-warn/5", "text-warn"],
  bad: [CircleAlert, "border-bad/25 bg-bad/5", "text-bad"],
} as const;

interface NoticeProps {
  tone?: Tone;
  title?: string;
  className?: string;
  children?: ReactNode;
}

export function Notice({ tone = "neutral", title, className = "", children }: NoticeProps): ReactNode {
  const [Icon, box, colour] = STYLES[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={`flex gap-2.5 rounded-lg border px-3 py-2.5 ${box} ${className}`}
    >
      <Icon className={`mt-0.75 ${colour}`} />
      <div className="wrap-anywhere min-w-0 grow whitespace-pre-line">
        {title && <p className="font-medium">{title}</p>}
        {typeof children === "string" ? <Message text={children} /> : children}
      </div>
    </div>
  );
}
