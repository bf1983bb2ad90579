import type { ReactNode } from "react";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";

/** A model's Markdown. Raw HTML stays text, and no image is fetched. */
export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="wrap-anywhere space-y-2 leading-relaxed [&_a]:underline [&_code]:font-mono [&_code]:text-[0.92em] [&_ol]:list-decimal [&_ol]:pl-5 [&_ul]:list-disc [&_ul]:pl-5">
      <ReactMarkdown remarkPlugins={[remarkGfm]} disallowedElements={["img"]}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
