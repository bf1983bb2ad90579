import type { Context } from "#core/command.ts";
import { IDENTITIES, type Mode } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import type { NewEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { loadActor } from "#platform/access/users.ts";
import { getAgent } from "#platform/config/agents.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolve } from "#platform/config/resolve.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { appendIn } from "#platform/record/append.ts";
import { keptChoices, type NamedChoices } from "./kept-choices.ts";
import type { RunOptions, RunRequest } from "./request.ts";
import { submit } from "./submit.ts";
import { getOtherRepo } from "./thread-repos.ts";
import type { RunRow } from "./view.ts";

export interface ChildOptions extends Omit<RunOptions, "parentId"> {
  /** Written to the parent's record as the child is made. */
  events?: NewEvent[];
}

/** A child works in its parent's repo, unless it is given another that the thread may hold. */
async function repoOfChild(context: Context, parent: RunRow, named?: string): Promise<string | undefined> {
  const { repo } = parent;
  if (!repo) return undefined;
  return named && named !== repo ? (await getOtherRepo(context, { ...parent, repo }, named)).name : repo;
}

/** Starts a run in the parent's thread, as its requester. Only the worker that has the parent can. */
export async function startChild(
  services: Services,
  parent: RunRow,
  request: Omit<RunRequest, keyof NamedChoices> & { agent: string },
  { events = [], inTransaction, ...options }: ChildOptions = {},
): Promise<RunRow> {
  const config = services.config.current;
  const agent = getAgent(config.agents, request.agent);
  const { identity } = presetOf(parent);
  if (IDENTITIES.indexOf(agent.identity) > IDENTITIES.indexOf(identity))
    throw new AppError(
      "forbidden",
      `A child may not do more than its parent, and ${agent.name} may ${agent.identity}.`,
    );

  let mode = options.copied?.mode;
  if (agent.base === "review") {
    // A mode that is set for all agents is the worker's too, so only the reviewer's own counts.
    const layers = await loadLayers(services.db, config, { user: parent.requester, channel: parent.channel });
    mode = resolve<Mode>(layers, `modes.${agent.name}`)?.value ?? "default";
  }
  // Otherwise a child would do what its parent may not. A workflow's reviewer comes only after an approved plan's work.
  if (parent.mode === "plan" && (parent.kind !== "workflow" || agent.identity === "write")) mode = "plan";
  const context = { ...services, actor: await loadActor(services, parent.requester), surface: "run" as const };
  const childRepo = await repoOfChild(context, parent, request.repo);
  const { run } = await submit(context, request, {
    ...options,
    childRepo,
    copied: { mode },
    kept: options.kept ?? (agent.name === parent.agent ? keptChoices(parent) : undefined),
    parentId: parent.id,
    audience: options.audience ?? parent.audience,
    async inTransaction(tx, id, messageId) {
      if (!(await appendIn(tx, parent.id, { events, attempt: parent.attempt })))
        throw new AppError("conflict", "The run has ended, or another worker has taken it.");
      await inTransaction?.(tx, id, messageId);
    },
  });
  return run;
}
