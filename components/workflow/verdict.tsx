import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "#components/ui/badge.tsx";
import { Markdown } from "#components/ui/markdown.tsx";
import type { Finding } from "#features/review/events.ts";

const TONES: Record<Finding["severity"], Tone> = { blocking: "bad", major: "bad", minor: "warn", nit: "neutral" };

export function VerdictBadge({ approved }: { approved: boolean }): ReactNode {
  return (
    <Badge tone={approved ? "good" : "warn"}>
      {approved ? <Check /> : <X />}
      {approved ? "Approved" : "Changes requested"}
    </Badge>
  );
}

export function FindingRow({ finding, brief }: { finding: Finding; brief?: boolean }): ReactNode {
  const { severity, file, line, title, detail } = finding;
  return (
    <div className="flex gap-2.5">
      <Badge tone={TONES[severity]} className="w-16 justify-center">
        {severity}
      </Badge>
      <div className="wrap-anywhere min-w-0 grow">
        <p className="flex flex-wrap items-baseline justify-between gap-x-4">
          <span className={brief ? "" : "font-medium"}>{title}</span>
          <span className="font-mono text-muted text-xs">{line ? `${file}:${line}` : file}</span>
        </p>
        {detail && !brief && (
          <div className="mt-1">
            <Markdown text={detail} />
          </div>
        )}
      </div>
    </div>
  );
}
