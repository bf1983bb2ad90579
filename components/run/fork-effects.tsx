import type { ReactNode } from "react";
import { Notice } from "../ui/notice.tsx";

/** Lists what the original run did outside its sandbox after the step that is forked. */
export function ForkEffects({ effects }: { effects: readonly string[] }): ReactNode {
  return (
    effects.length > 0 && (
      <Notice tone="warn" title="A fork cannot undo what the original did after that step">
        <ul className="mt-1 space-y-0.5 font-mono text-xs/5">
          {effects.map((effect, index) => (
            <li key={index}>{effect}</li>
          ))}
        </ul>
      </Notice>
    )
  );
}
