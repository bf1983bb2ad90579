import type { ReactNode } from "react";
import type { ResultOf } from "#server/runtime.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Section } from "../ui/section.tsx";
import { Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

/** Formats an entry's detail: `{ owner: "dev", was: { mode: "auto" } }` becomes `owner dev, was (mode auto)`. */
function describe(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return value.map(describe).join(", ");
  return Object.entries(value)
    .map(([key, inner]) => ({ key, text: describe(inner), isGroup: inner instanceof Object && !Array.isArray(inner) }))
    .filter(({ text }) => text !== "")
    .map(({ key, text, isGroup }) => (isGroup ? `${key} (${text})` : `${key} ${text}`))
    .join(", ");
}

export function AuditLog({ entries, before, paged }: ResultOf<"audit.list"> & { paged: boolean }): ReactNode {
  const actions = (
    <div className="flex gap-2">
      {paged && (
        <ButtonLink size="small" href="/settings/deployment#audit">
          Newest
        </ButtonLink>
      )}
      {before && (
        <ButtonLink size="small" href={`/settings/deployment?before=${before}#audit`}>
          Older
        </ButtonLink>
      )}
    </div>
  );
  return (
    <Section
      id="audit"
      title="Audit log"
      about="Each entry is written in the same transaction as its change."
      actions={actions}
    >
      {entries.length === 0 ? (
        <Empty title="No entries" />
      ) : (
        <Table
          label="Audit entries"
          head={["When", "Who", "Action", "Detail"].map((name) => <Th key={name}>{name}</Th>)}
        >
          {entries.map(({ id, at, actor, action, detail }) => (
            <tr key={id} className="align-baseline">
              <Td className="whitespace-nowrap text-muted">
                <Time at={at} />
              </Td>
              <Td>{actor}</Td>
              <Td className="whitespace-nowrap font-mono text-xs">{action}</Td>
              <Td className="w-full min-w-64 text-muted">
                <span className="wrap-anywhere line-clamp-3" title={describe(detail)}>
                  {describe(detail)}
                </span>
              </Td>
            </tr>
          ))}
        </Table>
      )}
    </Section>
  );
}
