import type { ReactNode } from "react";

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="wrap-anywhere rounded bg-ink/6 px-1 py-px font-mono text-[0.9em] text-ink">{children}</code>;
}

const IN_BACKTICKS = /(?<=^|\s)`([^`\s](?:[^`\n]*[^`\s])?)`(?=$|[\s.,:;)])/;

/** Shows a message with its `quoted` parts as code. One with any other backtick is shown as it is, to hide nothing. */
export function Message({ text }: { text: string }): ReactNode {
  const parts = text.split(IN_BACKTICKS);
  if (parts.some((part) => part.includes("`"))) return text;
  return parts.map((part, index) => (index % 2 ? <Code key={index}>{part}</Code> : part));
}
