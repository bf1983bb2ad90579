// A request that `general` hands over becomes the thread's next run, as a late follow-up does. So does a correction.
import type { Context } from "#core/command.ts";
import { callKey, ofType, type RunEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import { questionOf } from "#core/waiting.ts";
import { getNamedRepo } from "#machine/git/repos.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { requestStop } from "./control.ts";
import { undelivered } from "./follow-ups.ts";
import type { RunOptions, RunRequest } from "./request.ts";
import type { ThreadState } from "./thread.ts";

/** Returns the run's request as a new message to the agent that it was handed to. */
export function handedRequest(
  { config, workflows }: Services,
  events: readonly RunEvent[],
  { agent, repo }: RunEvent<"handed_over">,
): RunEvent<"message">[] {
  const [request, ...later] = ofType(events, "message");
  if (!request) return [];
  const note = `This request was handed to you, the ${agent} agent. The conversation above may add to it.`;
  // A workflow's children do not see the thread's turns, so what was said since the request goes with it.
  const unseen = workflows.has(config.current.agents.get(agent)?.base ?? "") && [
    request.context,
    ...describeAnswers(events),
    ...later.filter((message) => message.author && !undelivered(events).includes(message)).map(({ text }) => text),
  ];
  const context = unseen ? unseen.filter(Boolean).join("\n\n") || undefined : note;
  return [{ ...request, id: newId("msg"), context, agent, repo: repo ?? undefined }];
}

function describeAnswers(events: readonly RunEvent[]): string[] {
  const questions = new Map(
    ofType(events, "tool_call").map((call) => [callKey(call), questionOf(call.input).question]),
  );
  return ofType(events, "approval_decided")
    .filter(({ status, answer }) => status === "allowed" && answer)
    .map((decided) => `The person was asked: ${questions.get(callKey(decided))}\nThey answered: ${decided.answer}`);
}

/** Returns the run that handed its request to this one. */
function findHander(db: DbClient, threadId: string, runId: string): Promise<Run | null> {
  const handedOver = { type: "handed_over", data: { path: ["run"], equals: runId } };
  return db.run.findFirst({ where: { threadId, events: { some: handedOver } } });
}

/**
 * Whether a message's leading words should replace the live run instead of joining it. They do if the run's agent was a
 * model's choice, or if `general` is asking what is meant.
 */
export async function redirects({ db, actor }: Context, live: Run, { agent, repo }: RunRequest): Promise<boolean> {
  const namesAnother = (agent !== undefined && agent !== live.agent) || (repo !== undefined && !live.repo);
  if (!namesAnother || live.requesterId !== actor.id || live.audience === "forge") return false;
  if (presetOf(live).base === "general" && live.status === "waiting") return true;
  return (await findHander(db, live.threadId, live.id)) !== null;
}

/**
 * A thread keeps its repo, since its history and files belong to that repo's readers. So if the person corrects the
 * repo that `general` chose, this returns the request for a new thread, which also stops the mistaken run.
 */
export async function moveToRepo(
  context: Context,
  thread: ThreadState,
  request: RunRequest,
  options: RunOptions,
): Promise<{ request: RunRequest; options: RunOptions } | undefined> {
  const { db, actor, surface } = context;
  const { newestRunId } = thread;
  // An editor's session is bound to its thread.
  if (!request.repo || !thread.repo || request.repo === thread.repo || !newestRunId) return undefined;
  if (surface === "acp" || options.audience === "forge") return undefined;
  const hander = await findHander(db, thread.id, newestRunId);
  if (!hander || hander.repo || hander.requesterId !== actor.id) return undefined;
  if ((await getNamedRepo(context, request.repo)).name === thread.repo) return undefined;
  return {
    request: {
      ...request,
      text: `${hander.request}\n\n${request.text}`,
      agent: request.agent ?? thread.agents?.[0],
      thread: undefined,
      channel: thread.channel?.id,
    },
    options: {
      ...options,
      kept: thread.kept,
      async inTransaction(tx, runId, messageId) {
        await requestStop(context, tx, newestRunId, { mode: "hard", by: actor.name });
        await options.inTransaction?.(tx, runId, messageId);
      },
    },
  };
}
