import type { ReactNode } from "react";

export function Avatar({ name }: { name: string }): ReactNode {
  return (
    <span
      aria-hidden="true"
      data-initial={[...name][0]}
      className="grid size-5 shrink-0 place-items-center rounded-full bg-ink/10 font-semibold text-[10px] text-ink uppercase before:content-[attr(data-initial)]"
    />
  );
}
