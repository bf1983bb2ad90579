"use client";

import Link from "next/link";
import { type ReactNode, useState } from "react";
import type { ReplayState } from "#app/(dashboard)/settings/rules/actions.ts";
import type { Decision } from "#core/events.ts";
import { describeReplay } from "#core/replay.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Submit, useForm } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Rule } from "../run/calls/rule.tsx";
import { Badge, type Tone } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { formatNumber } from "../ui/format.ts";
import { Textarea } from "../ui/input.tsx";
import { Section } from "../ui/section.tsx";
import { Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { stepUrl } from "../ui/url.ts";
import { FormFooter } from "./settings-form.tsx";

const MAX_ROWS = 200;
const EXAMPLE = 'permission:\n  bash:\n    "terraform apply*": escalate\n    "npm publish*": ask';
const TONES: Record<Decision, Tone> = { allow: "good", ask: "warn", escalate: "warn", refuse: "bad" };

function Changes({ result }: { result: ResultOf<"gate.replay"> }): ReactNode {
  const { changed } = result;
  const more = changed.length > MAX_ROWS ? ` The newest ${MAX_ROWS} are below, and gate replay lists them all.` : "";
  return (
    <Section title="What would change" about={<span role="status">{describeReplay(result) + more}</span>}>
      {changed.length > 0 && (
        <Table
          label="Changed calls"
          head={["Call", "Was", "Would be", "When"].map((title) => <Th key={title}>{title}</Th>)}
        >
          {changed.slice(0, MAX_ROWS).map(({ run, seq, was, now, call, rule, at }) => (
            <tr key={`${run}/${seq}`}>
              <Td className="w-full min-w-40">
                {/* A new tab, so that the draft is still here afterwards. */}
                <Link
                  href={stepUrl(run, seq)}
                  target="_blank"
                  prefetch={false}
                  className="wrap-anywhere block font-mono text-xs hover:underline"
                >
                  {call}
                </Link>
                <Rule name={rule} />
              </Td>
              <Td>
                <Badge>{was}</Badge>
              </Td>
              <Td>
                <Badge tone={TONES[now]}>{now}</Badge>
              </Td>
              <Td className="whitespace-nowrap text-muted text-xs">
                <Time at={at} />
              </Td>
            </tr>
          ))}
        </Table>
      )}
    </Section>
  );
}

/** The fields and the result of the rules page's form. The draft starts as the `current` rules. */
export function RulesDraft({
  current,
  limit,
  mayAdopt,
}: {
  current: string;
  limit: number;
  mayAdopt: boolean;
}): ReactNode {
  const { draft = current, result, error, seen }: ReplayState = useForm().state;
  // The page refreshes while someone types, and adopting must still notice a change that they have not seen.
  const [firstShown] = useState(current);
  return (
    <>
      <input type="hidden" name="rules" value={seen?.rules ?? firstShown} />
      <Card>
        <div className="grid grid-cols-1 gap-1.5 p-4">
          <label htmlFor="draft" className="font-medium">
            Draft
          </label>
          <Textarea
            id="draft"
            name="draft"
            defaultValue={draft}
            placeholder={EXAMPLE}
            spellCheck={false}
            autoCapitalize="off"
            aria-invalid={error ? true : undefined}
            className="min-h-40 font-mono text-xs/5"
          />
          <p className="text-muted text-xs">
            {`A rule is allow, ask, escalate or deny, and the last match wins. The draft is tried on the latest ${formatNumber(limit)} calls of the runs that you can see.`}
          </p>
        </div>
        <FormFooter>
          <div className="flex min-h-8 min-w-0 flex-1 items-center">
            <Outcome />
          </div>
          <Submit tone="primary">Try on past calls</Submit>
        </FormFooter>
      </Card>
      {result && <Changes result={result} />}
      {result && mayAdopt && (
        <Submit name="tried" value={draft} className="justify-self-start">
          Adopt these rules
        </Submit>
      )}
    </>
  );
}
