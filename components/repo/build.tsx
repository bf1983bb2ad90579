import { Hammer } from "lucide-react";
import type { ReactNode } from "react";
import { checkRepo } from "#app/(dashboard)/repos/actions.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Terminal } from "../run/calls/views.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { Empty } from "../ui/empty.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Elapsed, Time } from "../ui/time.tsx";
import { KeepRefreshing } from "./keep-refreshing.tsx";

const TONES = { building: "live", ready: "good", incomplete: "warn", failed: "bad" } as const;

export function RepoBuild({ name, build, mayCheck }: ResultOf<"repos.show">): ReactNode {
  const isBuilding = build?.status === "building";
  const button = mayCheck && !isBuilding && (
    <ActionForm action={checkRepo} label="Build" values={{ repo: name }} className="flex flex-wrap items-center gap-3">
      <Outcome />
      <Submit>{build ? "Build again" : "Build now"}</Submit>
    </ActionForm>
  );
  return (
    <Section title="Latest build" about="New threads reuse it until a lockfile or a setting changes." actions={button}>
      {isBuilding && <KeepRefreshing />}
      {build ? (
        <Card className="overflow-hidden">
          <div className="flex flex-wrap items-center gap-x-3 gap-y-1 px-4 py-3 text-muted">
            <Badge tone={TONES[build.status]}>{build.status}</Badge>
            <Code>{build.commit.slice(0, 7)}</Code>
            <Time at={build.startedAt} className="grow" />
            <Elapsed from={build.startedAt} to={build.endedAt} />
          </div>
          {build.problems.length > 0 && (
            <Notice tone={build.status === "failed" ? "bad" : "warn"} className="mx-4 mb-3">
              {build.problems.join("\n")}
            </Notice>
          )}
          {build.log && (
            // Reversing the column keeps the end of the log in view.
            <Card
              role="group"
              aria-label="Build log"
              tabIndex={0}
              className="flex max-h-112 flex-col-reverse overflow-y-auto rounded-none border-0 border-t shadow-none bg-sunken px-1"
            >
              <Terminal output={build.log} />
            </Card>
          )}
        </Card>
      ) : (
        <Empty title="Not built yet" icon={<Hammer />}>
          A run builds it when there is something to install. Build it now to see the log, and to spare a run the wait.
        </Empty>
      )}
    </Section>
  );
}
