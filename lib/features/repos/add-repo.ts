import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { otherRepoPath } from "#core/paths.ts";
import { loadRepoRules } from "#engine/gate/rules/repo.ts";
import { toWorkspaceOwner } from "#engine/runs/attempt/owner.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { baseBranch } from "#engine/runs/request.ts";
import { chooseOtherRepo, mayHoldOtherRepos, storeOtherRepo } from "#engine/runs/thread-repos.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { listRepos } from "#machine/git/repos.ts";
import { listReposWithRules } from "#machine/git/rights.ts";
import { openThreadMirror } from "#machine/git/thread-branches.ts";
import { describeOtherCheckout } from "#machine/workspace/describe.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { announceAccessChange, reloadActor } from "#platform/access/changes.ts";
import { visibleRepos } from "#platform/access/repo-rights.ts";
import { transaction } from "#platform/db/transaction.ts";

const MAX_LISTED = 30;

const addRepo = tool({
  name: "add_repo",
  description:
    "Check out another of the team's repos at /repos/<name>, with its own branch and pull request. It stops background processes.",
  needs: "read",
  input: z.object({
    repo: z.string().trim().min(1).max(100),
    base: baseBranch.optional().describe("A branch to build on, other than the default"),
  }),
  async run(context, input) {
    const { db, run, workspace, gate } = context;
    if (!workspace || !run.repo) throw new AppError("forbidden", "This run has no workspace.");
    const { threadId, channelId } = run;
    const actor = await reloadActor(context, run.requester);
    const place = { threadId, channelId, repo: run.repo, audience: await loadAudience(db, run.id) };
    const chosen = await chooseOtherRepo({ ...context, actor, surface: "run" }, place, input.repo, input.base);
    const known = workspace.checkouts.find(({ mirror }) => mirror.repo.name === chosen.repo);
    if (known) return { output: `${chosen.repo} is already at ${known.path}, based on ${known.mirror.base}.` };

    // The thread is hidden from those who may not read the repo before any of its text can reach the record.
    await transaction(context, (tx) => storeOtherRepo(tx, threadId, chosen));
    announceAccessChange(context);
    try {
      const mirror = await openThreadMirror(context, toWorkspaceOwner(context, actor), chosen.repo);
      gate.addRepo({ path: otherRepoPath(chosen.repo), branch: mirror.branch, rules: await loadRepoRules(mirror) });
      const checkout = await workspace.add(mirror);
      return { output: await describeOtherCheckout(checkout, (path) => gate.mayRead(path)) };
    } catch (error) {
      // A repo that cannot be checked out must not fail the thread's later runs.
      if (!context.signal.aborted)
        await db.threadRepo.updateMany({ where: { threadId, repo: chosen.repo }, data: { hasCheckout: false } });
      throw error;
    }
  },
});

/** Offers `add_repo` where there is another repo to add, and the thread may hold it. A child's parent chooses its repos. */
export async function repoTools(context: RunContext): Promise<Tool[]> {
  const { db, run, workspace } = context;
  if (!workspace || run.parentId) return [];
  if ((await listRepos(context)).every(({ name }) => name === run.repo)) return [];
  const place = { threadId: run.threadId, audience: await loadAudience(db, run.id) };
  if (!(await mayHoldOtherRepos(db, place))) return [];
  const visible = visibleRepos(await reloadActor(context, run.requester), await listReposWithRules(context));
  const others = visible.filter(({ name }) => name !== run.repo);
  if (others.length === 0) return [];
  // Others may read the thread, so only repos with no access list are named.
  const open = others.filter(({ rules }) => rules.length === 0).map(({ name }) => name);
  const names = open.length > 0 ? ` The repos include: ${open.slice(0, MAX_LISTED).join(", ")}.` : "";
  return [{ ...addRepo, description: addRepo.description + names }];
}
