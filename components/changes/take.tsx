import { GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { openPullRequest } from "#app/(dashboard)/runs/[id]/changes/actions.ts";
import type { Proposal } from "#surfaces/dashboard/run/propose.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { Button, buttonClass } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";

/** The ways to take a run's work further: a local checkout, or a pull request in each repo. */
export async function TakeChanges({ id, proposals }: { id: string; proposals: Proposal[] }): Promise<ReactNode> {
  const { program } = await call("dashboard.program", {});
  const pull = `${program} runs pull ${id}`;
  const suffix = (repo: string): string => (proposals.length > 1 ? ` in ${repo}` : "");
  return (
    <div className="flex min-w-0 flex-wrap items-center gap-1.5">
      <span className="flex h-7 min-w-0 items-center gap-1 rounded-md border bg-sunken pl-2">
        {/* The direction makes a long path give way, and not the command. */}
        <code dir="rtl" className="max-w-80 select-all truncate font-mono text-muted text-xs">
          <bdi>{pull}</bdi>
        </code>
        <CopyButton text={pull} label="Copy the command that pulls this branch" />
      </span>
      {proposals.map(({ repo, pullRequest, whyNot }) =>
        pullRequest ? (
          <a
            key={repo}
            href={pullRequest.url}
            target="_blank"
            rel="noreferrer"
            className={buttonClass({ size: "small" })}
          >
            <GitPullRequest />
            {`Pull request #${pullRequest.number}${suffix(repo)}`}
          </a>
        ) : (
          <ButtonsForm key={repo} action={openPullRequest} values={{ id, repo }}>
            <Button size="small" tone="primary" disabled={Boolean(whyNot)} title={whyNot}>
              <GitPullRequest />
              {`Open a pull request${suffix(repo)}`}
            </Button>
          </ButtonsForm>
        ),
      )}
    </div>
  );
}
