import { type Context, requireGrant } from "#core/command.ts";
import type { Preset } from "#core/constants.ts";
import { DEMO_MODEL } from "#core/constants.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { checkCompaction } from "#engine/harness/compaction.ts";
import { defaultEffort } from "#engine/models/default-effort.ts";
import { readCredentials } from "#engine/models/keys.ts";
import { type Model, nearestEffort } from "#engine/models/model.ts";
import { defaultModelId, findModel, NO_MODEL } from "#engine/models/providers.ts";
import { getNamedRepo } from "#machine/git/repos.ts";
import { isHiddenRepo, requireRepo } from "#platform/access/repo-rights.ts";
import { getAgent } from "#platform/config/agents.ts";
import { type Layer, loadLayers } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import { resolve, resolveForAgent, resolveUnder } from "#platform/config/resolve.ts";
import type { Channel, Run } from "#platform/db/generated/client.ts";
import { requireAllowance } from "./allowance.ts";
import { groupNamesOf } from "./budgets.ts";
import { chooseMode, type KeptChoices, withNamed } from "./kept-choices.ts";
import type { RunOptions, RunRequest } from "./request.ts";

export type Choices = Pick<
  Run,
  "kind" | "agent" | "harness" | "harnessScope" | "model" | "effort" | "mode" | "repo"
> & {
  preset: Preset;
  keptChoices: KeptChoices;
  /** Why the run does not get something that its thread had kept. */
  warnings: string[];
};

/** What the next run inherits from the thread's earlier runs. */
export interface ThreadDefaults {
  channel: Channel | null;
  repo: string | null;
  /** The last run's agent, and then the agent that it extends, in case the first has left the config. */
  agents?: string[];
  kept?: KeptChoices;
}

export function modelOfRun({ config, demo }: Services, id: string): Model {
  return id === DEMO_MODEL && demo.model ? demo.model : findModel(config.current, id);
}

function usableModel(config: Config, id: string): Model {
  const model = findModel(config, id);
  readCredentials(config, model);
  return model;
}

/** Drops a kept model that is no longer usable, with a warning, so that it does not block the thread. */
function withoutLostModel(config: Config, kept: KeptChoices): { kept: KeptChoices; warning?: string } {
  try {
    if (kept.model) usableModel(config, kept.model);
    return { kept };
  } catch (error) {
    if (!isAppError(error)) throw error;
    const warning = `This thread used ${kept.model}, and now follows the settings. ${error.message}`;
    return { kept: { ...kept, model: undefined }, warning };
  }
}

async function chooseRepo(context: Context, named: string | undefined, fixed: string | null): Promise<string | null> {
  if (named === undefined || named === fixed) return fixed;
  const { name } = await getNamedRepo(context, named);
  if (fixed && name !== fixed)
    throw new AppError("conflict", `This thread works in ${fixed}. Start a new thread for ${name}.`);
  return name;
}

/**
 * A follow-up cannot change a live run's settings. This throws if it names another repo or mode. If it names another
 * agent, model or effort, this returns a note that says so.
 */
export async function checkFollowUp(context: Context, request: RunRequest, live: Run): Promise<string | undefined> {
  const repo = await chooseRepo(context, request.repo, live.repo);
  if (repo !== live.repo)
    throw new AppError(
      "conflict",
      `${live.id} is under way with no repo. Wait for it, or start a new thread for ${repo}.`,
    );
  if (request.mode && request.mode !== live.mode)
    throw new AppError(
      "conflict",
      `${live.id} is under way in ${live.mode} mode. Change that first, with \`runs mode ${live.id} ${request.mode}\`.`,
    );
  if (request.mode === "bypass") requireGrant(context.actor, "gate:bypass");
  if (request.model) usableModel(context.config.current, request.model);
  const unchanged = (["agent", "model", "effort"] as const).filter((key) => request[key] && request[key] !== live[key]);
  if (unchanged.length === 0) return undefined;
  const forLater = unchanged.filter((key) => key !== "agent");
  const later = forLater.length > 0 ? ` The thread's next run will use the new ${forLater.join(" and ")}.` : "";
  return `The follow-up joined a run that is under way, which keeps its own ${unchanged.join(" and ")}.${later}`;
}

/**
 * Chooses the agent, model, harness and mode of a run in a known repo, and refuses one that may not start.
 * Every way of starting a run passes through here. It makes no query, so it can be called inside a transaction.
 */
export function chooseInRepo(
  context: Omit<Context, "db" | "sql">,
  request: Omit<RunRequest, "text">,
  options: RunOptions,
  thread: ThreadDefaults,
  { layers, repo }: { layers: readonly Layer[]; repo: string | null },
): Choices {
  const { actor, sandboxProblem } = context;
  const config = context.config.current;
  const continuing = repo === thread.repo ? thread.agents?.find((agent) => config.agents.has(agent)) : undefined;
  const { name, base, identity, instructions, fallbacks } = getAgent(
    config.agents,
    request.agent ?? continuing ?? resolve<string>(layers, "agent")?.value ?? (repo ? "coding" : "general"),
  );
  if (identity !== "none" && !repo)
    throw new AppError(
      "invalid",
      `The ${name} agent needs a repo. Start with "in <repo>:", or set one with \`config set me --repo <repo>\`.`,
    );
  requireRepo(actor, repo, identity, thread.channel?.id);
  if (identity !== "none" && sandboxProblem) throw new AppError("setup", sandboxProblem);

  const settings = resolveForAgent(layers, name);
  const earlier = options.kept ?? thread.kept ?? {};
  const { kept, warning } = request.model ? { kept: earlier } : withoutLostModel(config, earlier);
  const modelId =
    request.model ?? options.copied?.model ?? kept.model ?? settings.model?.value ?? defaultModelId(config);
  const model = options.demo ? context.demo.model : modelId && usableModel(config, modelId);
  if (!model) throw new AppError("setup", NO_MODEL);
  const effort = request.effort ?? options.copied?.effort ?? kept.effort ?? settings.effort?.value;
  const mode = chooseMode(actor, request, options, kept, settings.mode.value);
  const harness = options.harness ?? settings.harness;
  checkCompaction(harness.value, resolveUnder(layers, harness.value), model);
  const isWorkflow = context.workflows.has(base);
  if (isWorkflow && options.ticket)
    throw new AppError("invalid", `The ${name} agent has no conversation of its own. Add --agent coding.`);
  return {
    kind: isWorkflow ? "workflow" : options.ticket ? "attached" : "hosted",
    agent: name,
    preset: { base, identity, instructions, fallbacks },
    harness: harness.value,
    harnessScope: harness.scope,
    model: model.id,
    // The harnesses' own defaults differ, so a reasoning model always gets a level, and the run records it.
    effort: nearestEffort(model.card, effort) ?? defaultEffort(model.card) ?? null,
    mode: mode.mode,
    repo,
    keptChoices: withNamed(kept, request, actor),
    warnings: [warning, mode.warning].filter((text) => text !== undefined),
  };
}

/** Chooses all of a run's settings, its repo included. Throws if the run may not start. */
export async function chooseRunSettings(
  context: Context,
  request: RunRequest,
  options: RunOptions,
  thread: ThreadDefaults,
): Promise<Choices> {
  const layers = await loadLayers(context.db, context.config.current, { user: context.actor, channel: thread.channel });
  const setting = resolve<string>(layers, "repo");
  const named = options.childRepo ?? request.repo ?? thread.repo ?? setting?.value;
  const repo = await chooseRepo(context, named, options.childRepo ?? thread.repo).catch((error) => {
    if (request.repo || !isAppError(error)) throw error;
    // This refusal does not name a repo that the person may not know of.
    if (setting && isHiddenRepo(context.actor, setting.value)) requireRepo(context.actor, setting.value, "read");
    throw new AppError(error.code, `${error.message}. It is the repo setting of the ${setting?.scope} scope.`);
  });
  const choices = chooseInRepo(context, request, options, thread, { layers, repo });
  const { actor } = context;
  const groups = await groupNamesOf(context, { ...actor, admitted: actor.repos.admitted });
  await requireAllowance(context, { requester: actor, groups, channel: thread.channel, audience: options.audience });
  return choices;
}
