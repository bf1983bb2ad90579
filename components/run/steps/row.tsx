import Link from "next/link";
import { type ReactNode, use } from "react";
import { stepUrl } from "../../ui/url.ts";
import { StepsContext } from "./context.ts";

interface RowProps {
  seq?: number;
  /** False if a card inside the row has the anchor instead. */
  anchored?: boolean;
  /** The row starts with a card, whose heading sits lower than a line of text. */
  low?: boolean;
  icon: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}

/** One row of the step list. Its icon is a link to the row. */
export function Row({ seq, anchored = true, low, icon, aside, children }: RowProps): ReactNode {
  const { run, selected } = use(StepsContext);
  const isSelected = anchored && seq !== undefined && seq === selected;
  const marker = `z-1 grid size-6 shrink-0 place-items-center rounded-full bg-page text-muted ${isSelected ? "ring-2 ring-live/60" : ""} ${low ? "mt-1.75" : ""}`;
  return (
    <li
      id={anchored && seq ? `step-${seq}` : undefined}
      aria-current={isSelected || undefined}
      className="rail relative flex gap-2 pb-4 sm:gap-3"
    >
      {seq ? (
        <Link
          href={stepUrl(run, seq)}
          prefetch={false}
          aria-label="Link to this step"
          title="Link to this step"
          className={`${marker} hover:text-ink`}
        >
          {icon}
        </Link>
      ) : (
        <span className={marker}>{icon}</span>
      )}
      <div className="min-w-0 grow space-y-2">{children}</div>
      <div className="w-17 shrink-0 whitespace-nowrap pt-1 text-right text-[11px]/4 text-muted tabular-nums max-md:hidden in-[details]:hidden">
        {aside}
      </div>
    </li>
  );
}
