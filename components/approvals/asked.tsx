import type { ReactNode } from "react";
import { planOf, questionOf, type WaitKind } from "#core/waiting.ts";
import { Markdown } from "../ui/markdown.tsx";

/** Shows the text of a question or a plan. */
export function AskedText({ kind, input }: { kind: WaitKind; input: unknown }): ReactNode {
  return (
    <div className="px-3 py-2.5">
      <Markdown text={kind === "plan" ? planOf(input) : questionOf(input).question} />
    </div>
  );
}
