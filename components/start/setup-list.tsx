import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import { formatDollars } from "#core/dollars.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Badge } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { plural } from "../ui/format.ts";

interface Task {
  title: string;
  /** Describes what is already set up. It is falsy while the task is still to do. */
  done: ReactNode;
  how: ReactNode;
  broken?: boolean;
  optional?: boolean;
  link?: [label: string, href: string];
}

interface SetupProps {
  setup: ResultOf<"dashboard.setup">;
  models: ResultOf<"providers.list">;
  budgets: ResultOf<"budgets.list">;
}

function tasksOf({ setup, models, budgets }: SetupProps): Task[] {
  const ready = models.providers.filter(({ ready }) => ready).map(({ name }) => name);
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
      done: ready.length > 0 && `Ready to use: ${ready.join(", ")}.`,
      how: (
        <>
          Put <Code>ANTHROPIC_API_KEY</Code> or <Code>OPENAI_API_KEY</Code> in <Code>.env.local</Code>, beside{" "}
          <Code>config.yaml</Code>, and run <Code>switchboard config reload</Code>.
        </>
      ),
    },
    {
      title: "Repo",
      done: setup.repos > 0 && `${plural(setup.repos, "repo")} to work in.`,
      how: (
        <>
          Give agents something to work on: <Code>{"switchboard repos add <name> <url>"}</Code>
        </>
      ),
      link: ["Add a repo", "/settings/deployment#repos"],
    },
    {
      title: "First request",
      done: setup.asked && "You have a run to look at.",
      how: "Ask a question, or ask for a change in a repo.",
      link: ["Open the chat", "/chat"],
    },
    {
      title: "Budget",
      optional: true,
      done: budget && (
        <>
          {`Runs may spend ${formatDollars(budget.monthUsd)} a month in all, and ${formatDollars(budget.leftUsd)} is left. Change it with `}
          <Code>{"switchboard budgets set deployment <dollars>"}</Code>
        </>
      ),
      how: "Nothing limits what all runs together may spend in a month.",
      link: ["Set a budget", "/settings/deployment#budgets"],
    },
    {
      title: "Team",
      optional: true,
      done: setup.people > 1 && `${setup.people} people can sign in.`,
      how: (
        <>
          <Code>{"switchboard users add <name>"}</Code> gives you a sign-in link to pass on.
        </>
      ),
      link: ["Add people", "/settings/deployment#people"],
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
      title: "GitHub",
      optional: true,
      done: setup.github && "A credential is set.",
      how: (
        <>
          Set <Code>GITHUB_TOKEN</Code>, or connect an App, for pull requests and reviews.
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
          const { title, done, how, broken, optional, link } = task;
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
