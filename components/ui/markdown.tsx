import { Fragment, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import { highlightLines } from "./highlight.tsx";

export function ExternalLink({ href, children }: { href?: unknown; children?: ReactNode }): ReactNode {
  if (typeof href !== "string" || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer nofollow" className="link">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: ExternalLink,
  // Fetching an image would leak whatever the model put in its URL to the image's host.
  img: ({ src, alt }) => <ExternalLink href={src}>{`[image${alt ? `: ${alt}` : ""}]`}</ExternalLink>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: "h3",
  h2: "h3",
  code({ className, children }) {
    if (!className || typeof children !== "string") return <code>{children}</code>;
    const lines = highlightLines(children.trimEnd(), className.replace("language-", ""));
    return (
      <code>
        {lines.map((line, index) => (
          <Fragment key={index}>
            {line}
            {"\n"}
          </Fragment>
        ))}
      </code>
    );
  },
};

/** Renders a model's Markdown. Raw HTML stays text, only web and mail links are clickable, and no image is fetched. */
export const Markdown: (props: { text: string }) => ReactNode = memo(({ text }) => (
  <div className="prose">
    {isTooHardToParse(text) ? (
      <p className="whitespace-pre-wrap">{text}</p>
    ) : (
      <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    )}
  </div>
));
