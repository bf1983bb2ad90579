import type { ReactNode } from "react";
import { spansOf, type Text } from "#core/text.ts";
import { Code } from "../ui/code.tsx";
import { ExternalLink } from "../ui/markdown.tsx";

const EMPHASIS = { bold: "font-semibold", good: "font-normal text-good", bad: "font-normal text-bad" };

/** Renders a command's reply. */
export function Reply({ text }: { text: Text }): ReactNode {
  return (
    <p className="wrap-anywhere whitespace-pre-wrap text-base/6">
      {spansOf(text).map((span, index) => {
        if (typeof span === "string") return span;
        if (span.style === "code") return <Code key={index}>{span.text}</Code>;
        if (span.style !== "link")
          return (
            <b key={index} className={EMPHASIS[span.style]}>
              {span.text}
            </b>
          );
        return (
          <ExternalLink key={index} href={span.text}>
            {span.text}
          </ExternalLink>
        );
      })}
    </p>
  );
}
