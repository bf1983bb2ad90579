import { setTimeout as sleep } from "node:timers/promises";
import type { Actor } from "#core/command.ts";
import type { RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { loadRepoRules } from "#engine/gate/rules/repo.ts";
import { RunGate } from "#engine/gate/run-gate.ts";
import { askingTools } from "#engine/tools/asking.ts";
import { builtinTools } from "#engine/tools/builtin.ts";
import { openThreadMirror } from "#machine/git/thread-branches.ts";
import { knownEmailOf } from "#machine/workspace/author.ts";
import { openOtherRepos } from "#machine/workspace/other-repos.ts";
import { type CheckoutStart, Workspace } from "#machine/workspace/workspace.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import { loadActor } from "#platform/access/users.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { readEvents } from "#platform/record/read.ts";
import { requireAllowance } from "../allowance.ts";
import { lostModelCalls } from "../calls.ts";
import type { AttemptContext, RunContext } from "../hooks.ts";
import { recheckBypass } from "../lost-bypass.ts";
import { listOtherRepos } from "../thread-repos.ts";
import type { RunRow } from "../view.ts";
import { parkWhenIdle } from "../waiting/open-waits.ts";
import type { Attempt } from "./attempt.ts";
import { watchCompaction } from "./compaction-loop.ts";
import { Dialogue, followControls } from "./dialogue.ts";
import { Limits } from "./limits.ts";
import { toWorkspaceOwner } from "./owner.ts";
import { WriteUp } from "./write-up.ts";

/** About how long a model call takes to be recorded and sent. */
const SENDING_MS = 15;

export interface PreparedAttempt {
  context: RunContext;
  gate: RunGate;
  dialogue: Dialogue;
  /** The record as it stood when this attempt began. */
  events: readonly RunEvent[];
}

/**
 * Everything that a run needs before its model is called, in order. A first start and a resume take the same path,
 * because both continue from the record.
 */
export async function prepareAttempt(services: Services, attempt: Attempt, row: RunRow): Promise<PreparedAttempt> {
  const { db, config, hooks } = services;
  const { run } = attempt;
  const started = Promise.withResolvers<Dialogue>();
  followControls(services, attempt, row, started.promise).catch(attempt.abandon);

  // A limit or a budget may have been reached, or access lost, while the run was queued.
  if (row.modelCalls === 0) await requireAllowance(services, row);
  const requester = run.repo ? await loadActor(services, row.requester) : run.requester;
  requireRepo(requester, run.repo, run.preset.identity, run.channelId);
  if (attempt.mode === "bypass" && !(await recheckBypass(services, run.id))) attempt.mode = "default";

  const [workspace, layers, events] = await Promise.all([
    prepareWorkspace({ ...services, run, attempt }, requester, row.ref),
    loadLayers(db, config.current, { user: row.requester, channel: row.channel }),
    readEvents(db, run.id, { limit: row.lastSeq, own: true }),
  ]);

  const writeUp = new WriteUp(services, attempt, events);
  const limits = new Limits(services, attempt, writeUp, events, row);
  for (const call of lostModelCalls(events)) attempt.record(call);
  watchCompaction(attempt);

  const context = { ...services, run, attempt, workspace, layers, limits };
  parkWhenIdle(context);
  const [repoRules, ...addedTools] = await Promise.all([
    workspace ? loadRepoRules(workspace.mirror) : [],
    ...hooks.tools.map((hook) => hook(context)),
  ]);
  const tools = [...builtinTools(context), ...askingTools(context, events), ...addedTools.flat()].map((tool) =>
    writeUp.interruptible(tool),
  );
  const gate = new RunGate(context, tools, repoRules);
  for (const { path, mirror } of workspace?.checkouts.slice(1) ?? [])
    gate.addRepo({ path, branch: mirror.branch, rules: await loadRepoRules(mirror) });

  for (const hook of hooks.prepared) hook(context);
  const dialogue = new Dialogue(context, gate, writeUp, events);
  dialogue.started.then(() => started.resolve(dialogue));
  return { context, gate, dialogue, events };
}

/** Returns as soon as the repo is fetched. The checkout is made while the first model call is in flight. */
async function prepareWorkspace(
  context: AttemptContext,
  requester: Actor,
  ref: string | null,
): Promise<Workspace | undefined> {
  const { run, attempt, hooks } = context;
  if (!run.repo || run.preset.identity === "none") return undefined;
  const owner = toWorkspaceOwner(context, requester);
  const mirror = await openThreadMirror(context, owner, run.repo);
  // The gate, the instructions and the tools must know the branch's new name, if it was just renamed.
  run.branch = mirror.branch;
  owner.branch = mirror.branch;
  let start: CheckoutStart = { ref };
  for (const hook of hooks.checkoutStart) start = await hook(context, mirror, start);
  start.authorEmail ??= await knownEmailOf(context, owner, mirror.repo);
  const others = await openOtherRepos(context, owner, await listOtherRepos(context, run));
  attempt.signal.throwIfAborted();
  const loadMounts = async (): Promise<Record<string, string>> =>
    Object.assign({}, ...(await Promise.all(hooks.mounts.map((hook) => hook(context)))));
  const workspace = new Workspace(context, owner, { mirror, others, start, loadMounts });
  const calling = Promise.withResolvers<void>();
  attempt.observe(({ type }) => type === "model_call_started" && calling.resolve());
  calling.promise.then(() => sleep(SENDING_MS)).then(() => workspace.skipHeadStart());
  return workspace;
}
