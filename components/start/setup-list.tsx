import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { type Actor, hasGrant } from "#core/command.ts";
import { formatDollars } from "#core/dollars.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Composer } from "../chat/composer.tsx";
import type { Choices } from "../chat/pickers.tsx";
import { Badge } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { plural } from "../ui/format.ts";
import { ModelForm, RepoForm } from "./forms.tsx";

interface Task {
  title: string;
  /** Describes what is already set up. It is falsy while the task is still to do. */
  done: ReactNode;
  how: ReactNode;
  /** Does the task on this page. */
  form?: ReactNode;
  broken?: boolean;
  optional?: boolean;
  link?: [label: string, href: string];
}

interface SetupProps {
  setup: ResultOf<"dashboard.setup">;
  models: ResultOf<"providers.list">;
  budgets: ResultOf<"budgets.list">;
  choices: Choices;
  viewer: Actor;
}

function tasksOf({ setup, models, budgets, choices, viewer }: SetupProps): Task[] {
  const mayAddRepo = hasGrant(viewer, "repos:write");
  const mayConfigure = hasGrant(viewer, "config:write");
  const budget = budgets.standings.find((standing) => standing.budget === "deployment");
  return [
    {
      title: "Sandbox",
      done: !setup.sandboxProblem && "Agents' commands run in a sandbox that holds no key.",
      how: setup.sandboxProblem,
      broken: true,
    },
    {
      title: "Model",
      done: setup.model && `Runs use ${setup.model}.`,
      how: viewer.admin ? (
        <>
          Paste a provider's key. Your own server or gateway goes under <Code>providers</Code> in config.yaml.
        </>
      ) : (
        "An admin needs to add a provider's key on this page."
      ),
      form: viewer.admin && <ModelForm providers={models.providers} />,
    },
    {
      title: "Repo",
      done: setup.repos > 0 && `${plural(setup.repos, "repo")} to work in.`,
      how: mayAddRepo ? "Give agents something to work on." : "Someone with the repos:write grant needs to add one.",
      form: mayAddRepo && <RepoForm takesToken={viewer.admin} />,
    },
    {
      title: "First request",
      done: setup.asked && "A run has succeeded.",
      how: "Ask a question, or ask for a change in a repo.",
      form: setup.model && <Composer choices={choices} autoFocus={false} />,
    },
    {
      title: "Budget",
      optional: true,
      done: budget && (
        <>
          {`Runs may spend ${formatDollars(budget.monthUsd)} a month in all, and ${formatDollars(budget.leftUsd)} is left. `}
          {mayConfigure && (
            <Link href="/settings/deployment#budgets" prefetch={false} className="link">
              Change the budget
            </Link>
          )}
        </>
      ),
      how: "Nothing limits what all runs together may spend in a month.",
      link: mayConfigure ? ["Set a budget", "/settings/deployment#budgets"] : undefined,
    },
    {
      title: "Team",
      optional: true,
      done: setup.people > 1 && `${setup.people} people can sign in.`,
      how: "Each person gets a sign-in link.",
      link: hasGrant(viewer, "users:write") ? ["Add people", "/settings/deployment#people"] : undefined,
    },
    {
      title: "Slack",
      optional: true,
      done: setup.slack && "A bot token is set.",
      how: (
        <>
          Set <Code>SLACK_BOT_TOKEN</Code> and <Code>SLACK_APP_TOKEN</Code> to ask from any channel.
        </>
      ),
    },
    {
      title: "GitHub, GitLab or Gitea",
      optional: true,
      done: setup.forge && "A credential is set.",
      how: (
        <>
          Set <Code>GITHUB_TOKEN</Code>, or add yours to <Code>forges</Code> in config.yaml, for pull requests and
          reviews. Then link each person's account on the forge, because the bot ignores everyone else.
        </>
      ),
    },
  ];
}

export function SetupList(props: SetupProps): ReactNode {
  const tasks = tasksOf(props);
  const next = tasks.find(({ done, optional }) => !done && !optional);
  return (
    <Card>
      <ol className="divide-y">
        {tasks.map((task) => {
          const { title, done, how, form, broken, optional, link } = task;
          const [Icon, colour] = done
            ? [CircleCheck, "text-good"]
            : broken
              ? [CircleAlert, "text-bad"]
              : [CircleDashed, "text-muted"];
          return (
            <li key={title} className="flex items-start gap-3 px-4 py-3">
              <Icon role="img" aria-label={done ? "done" : "to do"} className={`mt-0.5 size-4 ${colour}`} />
              <div className="min-w-0 grow">
                <h3 className="flex items-center gap-2 font-medium">
                  {title}
                  {task === next && <Badge tone="live">next</Badge>}
                  {optional && !done && <Badge>optional</Badge>}
                </h3>
                <p className="wrap-anywhere mt-0.5 whitespace-pre-line text-muted">{done || how}</p>
                {!done && form && <div className="mt-3 mb-1">{form}</div>}
              </div>
              {link && !done && (
                <ButtonLink
                  href={link[1]}
                  size="small"
                  tone={task === next ? "primary" : "plain"}
                  className="self-center"
                >
                  {link[0]}
                </ButtonLink>
              )}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
