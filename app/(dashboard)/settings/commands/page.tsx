import type { Metadata } from "next";
import { Fragment, type ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { SettingsHeader } from "#components/settings/header.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { buttonClass } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import { Section, SectionLinks } from "#components/ui/section.tsx";

export const metadata: Metadata = { title: "Commands" };

export default async function CommandsPage(): Promise<ReactNode> {
  const { groups } = await call("help.reference", {});
  return (
    <>
      <SettingsHeader
        tab="Commands"
        title="Commands"
        about="Each one works in chat, in the CLI, over HTTP and as an MCP tool."
      >
        <a href="/api/openapi.json" className={buttonClass()}>
          OpenAPI document
        </a>
      </SettingsHeader>
      <SectionLinks sections={Object.fromEntries(groups.map(({ group }) => [group, group]))} />
      {groups.map(({ group, commands }) => (
        <Section key={group} id={group} title={group}>
          <Card className="divide-y">
            {commands.map(({ name, usage, summary, grant, tool, options }) => (
              <article key={name} className="px-4 py-3">
                <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
                  <h3 className="font-medium font-mono">{usage}</h3>
                  {grant && <Badge>{grant}</Badge>}
                  <span className="font-mono text-muted text-xs sm:ml-auto">
                    POST /api/{name} · {tool}
                  </span>
                </div>
                <p className="mt-0.5 text-muted">{summary}</p>
                {options.length > 0 && (
                  <dl className="mt-2 grid gap-x-4 border-l-2 pl-3 text-xs sm:grid-cols-[minmax(12rem,max-content)_1fr] sm:gap-y-1">
                    {options.map(({ label, about }) => (
                      <Fragment key={label}>
                        <dt className="wrap-anywhere font-mono">{label}</dt>
                        <dd className="text-muted max-sm:mb-1.5">{about}</dd>
                      </Fragment>
                    ))}
                  </dl>
                )}
              </article>
            ))}
          </Card>
        </Section>
      ))}
    </>
  );
}
