import type { ReactNode } from "react";
import type { ResultOf } from "#server/runtime.ts";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";

export function RepoEnvironment({ environment, remarks, error }: ResultOf<"repos.show">): ReactNode {
  return (
    <Section
      title="Environment"
      about="What each thread gets. Whatever is not set comes from the default branch's files."
    >
      {error ? (
        <Notice tone="bad">{error}</Notice>
      ) : (
        <Card>
          {environment.length === 0 && <p className="px-4 py-3 text-muted">The base system, with nothing added.</p>}
          <dl className="divide-y">
            {environment.map(({ label, items }) => (
              <div key={label} className="flex flex-wrap gap-x-4 gap-y-1 px-4 py-3">
                <dt className="w-24 font-medium">{label}</dt>
                <dd className="grid min-w-48 flex-1 gap-1.5 whitespace-pre-wrap">
                  {items.map(({ text, source }, index) => (
                    <span key={index}>
                      <Code>{text}</Code>
                      {source && <span className="wrap-anywhere text-muted text-xs">{` from ${source}`}</span>}
                    </span>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </Card>
      )}
      {remarks.length > 0 && <Notice className="mt-3">{remarks.join("\n")}</Notice>}
    </Section>
  );
}
