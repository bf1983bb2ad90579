import { X } from "lucide-react";
import Form from "next/form";
import type { ReactNode } from "react";
import { HARNESS_SCOPES, HARNESSES, STATUSES } from "#core/constants.ts";
import type { ResultOf } from "#server/runtime.ts";
import { AutoSelect } from "../form/auto-select.tsx";
import { HiddenFields } from "../form/hidden-fields.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import type { Query } from "../ui/url.ts";
import { DayFilter } from "./day-filter.tsx";

export const FILTERS = [
  "status",
  "agent",
  "harness",
  "scope",
  "person",
  "channel",
  "repo",
  "text",
  "thread",
  "since",
  "until",
] as const;

export function Filters({ given, choices }: { given: Query; choices: ResultOf<"dashboard.filters"> }): ReactNode {
  const selects = {
    Status: STATUSES,
    Agent: choices.agents,
    Harness: HARNESSES,
    Scope: HARNESS_SCOPES,
    Person: choices.people,
    Channel: choices.channels,
    Repo: choices.repos,
  };
  return (
    <Form action="/runs" prefetch={false} role="search" className="mb-3 space-y-2">
      <SearchInput key={given.text} name="text" label="Search requests" defaultValue={given.text} />
      <div className="flex items-center gap-1.5 *:shrink-0 max-sm:overflow-x-auto sm:flex-wrap">
        {Object.entries(selects).map(([label, options]) => {
          const name = label.toLowerCase();
          const value = given[name];
          return (
            <AutoSelect
              key={name}
              name={name}
              aria-label={label}
              chosen={value ?? ""}
              className={`border font-medium text-xs ${value ? "border-edge bg-ink/6" : "border-edge/80 border-dashed text-muted hover:text-ink"}`}
            >
              <option value="">{value ? `Any ${name}` : label}</option>
              {[...new Set([...options, ...(value ? [value] : [])])].map((option) => (
                <option key={option}>{option}</option>
              ))}
            </AutoSelect>
          );
        })}
        <div className="flex gap-1.5">
          <DayFilter name="since" label="From" given={given.since} />
          <DayFilter name="until" label="To" given={given.until} />
        </div>
        <HiddenFields values={{ thread: given.thread }} />
        <Button size="small" className="not-noscript:hidden">
          Filter
        </Button>
        {Object.keys(given).length > 0 && (
          <ButtonLink href="/runs" tone="quiet" size="small">
            <X />
            Clear
          </ButtonLink>
        )}
      </div>
    </Form>
  );
}
