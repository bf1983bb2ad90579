import type { RunGate } from "#engine/gate/run-gate.ts";
import { describeWorkspace } from "#machine/workspace/describe.ts";
import { loadAudience } from "#platform/access/audience.ts";
import type { Layer } from "#platform/config/layers.ts";
import { resolve } from "#platform/config/resolve.ts";
import type { RunContext } from "../hooks.ts";
import { originOf } from "../origin.ts";
import type { RunFacts } from "./attempt.ts";

const HARNESS_SOURCE = { request: "this request", user: "your scope", channel: "channel scope", defaults: "defaults" };
const INSTRUCTIONS_SOURCE = { user: "the requester", channel: "this channel", defaults: "this deployment" };

function configBlock(run: RunFacts): string {
  return [
    "You are running in Switchboard. A gate decides each tool call. If it refuses one, read why and find another way.",
    `Agent: ${run.agent}`,
    `Harness: ${run.harness} (${HARNESS_SOURCE[run.harnessScope]})`,
    `Model: ${run.model.id}`,
    ...(run.branch ? [`Branch: ${run.branch}`] : []),
  ].join("\n");
}

/** Personal instructions are private, as are a private channel's, unless it is the one that is set for the forge's runs. */
async function visibleLayers({ db, run, layers }: RunContext): Promise<readonly Layer[]> {
  if ((await loadAudience(db, run.id)) === "thread") return layers;
  const isPrivate =
    run.channelId !== null && (await db.channel.count({ where: { id: run.channelId, private: true } })) > 0;
  const hidesChannel = isPrivate && !(await originOf(db, run.threadId));
  return layers.filter(({ owner: { scope } }) => scope !== "user" && !(scope === "channel" && hidesChannel));
}

/** Returns what is added to the harness's own system prompt. */
export async function buildInstructions(context: RunContext, gate: RunGate): Promise<string> {
  const { run, workspace, hooks } = context;
  const [layers, ...added] = await Promise.all([
    visibleLayers(context),
    workspace && describeWorkspace(workspace.checkouts, (path) => gate.mayRead(path)),
    ...hooks.instructions.map((hook) => hook(context)),
  ]);
  const ofScopes = layers.toReversed().map((layer) => {
    const found = resolve<string>([layer], "instructions");
    return found?.value && `Instructions from ${INSTRUCTIONS_SOURCE[found.scope]}:\n${found.value}`;
  });
  return [run.preset.instructions, configBlock(run), ...added, ...ofScopes].filter(Boolean).join("\n\n");
}

export const SUBAGENT_ROLE =
  "You are a subagent, given one task by another agent. Your last message is all that it will see of your work.";

export function todayLine(): string {
  return `Today's date is ${new Date().toISOString().slice(0, 10)} (UTC).`;
}

/** Replaces the agent's own task, which starts a run's instructions, with that of a subagent. */
export function toSubagentInstructions({ preset }: RunFacts, instructions: string): string {
  const role = `${SUBAGENT_ROLE} Leave commits and pushes to that agent, unless your task asks for them.`;
  return [role, instructions.replace(preset.instructions, "").trim(), todayLine()].join("\n\n");
}

/** Returns what goes before a run's request. Unlike the instructions, it may differ from run to run. */
export async function buildPreface(context: RunContext, request: string): Promise<string | undefined> {
  const parts = await Promise.all([
    todayLine(),
    context.workspace?.notice,
    ...context.hooks.preface.map((hook) => hook(context, request)),
  ]);
  return parts.filter(Boolean).join("\n\n") || undefined;
}
