import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { chooseRunSettings } from "#engine/runs/choose.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { keptChoices } from "#engine/runs/kept-choices.ts";
import { readsStrangers } from "#engine/runs/origin.ts";
import { withRequesterAndChannel } from "#engine/runs/view.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { loadActor } from "#platform/access/users.ts";

/**
 * Only a request that a person typed to the team's bot may be handed over. A forge's or a trigger's thread holds a
 * stranger's text, and the agent of a schedule, a comparison or a child run was chosen on purpose.
 */
export async function mayHandOver(context: RunContext): Promise<boolean> {
  const { db, run } = context;
  if (run.preset.base !== "general" || run.kind !== "hosted" || run.parentId) return false;
  const { surface, audience, trial } = await db.run.findUniqueOrThrow({
    where: { id: run.id },
    select: { surface: true, audience: true, trial: true },
  });
  return audience === "thread" && surface !== "schedule" && !trial && !(await readsStrangers(context, run.threadId));
}

const inRepo = (repo: string | null): string => (repo ? ` in ${repo}` : "");

const handOver = tool({
  name: "hand_over",
  description:
    "Pass the request to the agent that can do it. It sees this conversation. Your run ends with this call, so make no other.",
  needs: "none",
  input: z.object({ agent: z.string().trim().min(1).max(100), repo: z.string().trim().max(100).nullish() }),
  async run(context, input) {
    const { db, run, attempt, call } = context;
    const row = await db.run.findUniqueOrThrow({ where: { id: run.id }, include: withRequesterAndChannel });
    // The model may name only a registered repo, even if the requester could name a path.
    const actor = { ...(await loadActor(context, row.requester)), local: false };
    const { agent, repo, preset } = await chooseRunSettings(
      { ...context, actor, surface: "run" },
      { text: run.request, agent: input.agent, repo: input.repo || undefined },
      {},
      { channel: row.channel, repo: run.repo, kept: keptChoices(row) },
    );
    if (agent === run.agent) throw new AppError("invalid", `You are the ${agent} agent. Answer, or name another.`);
    if (preset.identity !== "none" && !input.repo && !run.repo) throw new AppError("invalid", "Name the repo too.");

    await attempt.record({ type: "handed_over", agent, repo, run: newId("run") });
    const reply = `Handed to the ${agent} agent${inRepo(repo)}. If that is wrong, reply starting with \`agent:<name>\` or \`in <repo>:\`.`;
    attempt.observe((event) => {
      if (event.type === "tool_result" && event.callId === call.callId) attempt.end({ status: "succeeded", reply });
    });
    return { output: `The ${agent} agent takes the request from here${inRepo(repo)}.` };
  },
});

export async function handOverTools(context: RunContext): Promise<Tool[]> {
  return (await mayHandOver(context)) ? [handOver] : [];
}
