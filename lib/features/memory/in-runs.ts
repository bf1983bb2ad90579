import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { steer } from "#engine/runs/control.ts";
import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import { readsStrangers } from "#engine/runs/origin.ts";
import { findOtherAuthor, requireSoleAuthor } from "#engine/runs/sole-author.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { resolveRepoIdentity } from "#machine/git/repo-identity.ts";
import { getRepo } from "#machine/git/repos.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { watch } from "#platform/db/bus.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { transaction } from "#platform/db/transaction.ts";
import { WITHHELD, withPrivateFields } from "#platform/record/private.ts";
import { type Caller, RUNS, THREAD } from "./caller.ts";
import { hasCorrespondent } from "./messages/agents.ts";
import { mailTopic, takeMessages } from "./messages/receive.ts";
import { buildPreface } from "./preface.ts";
import { loadSettings } from "./settings.ts";
import { hasStoredData } from "./sql.ts";
import { enabledMemoryTools } from "./tools.ts";
import { MODEL_OUTPUT_EVENTS, returnUnread } from "./unread.ts";

interface RunCaller extends Caller {
  attended: boolean;
  mailboxes: string[];
}

/** Describes a run as a memory caller. Identifying a local repo starts git, so `needsRepo` lets callers skip that. */
async function loadCaller(services: Services, run: RunFacts, needsRepo = true): Promise<RunCaller> {
  const row = await services.db.run.findUniqueOrThrow({
    where: { id: run.id },
    select: { repo: true, surface: true, trial: true, audience: true },
  });
  const [settings, repo, isExposed] = await Promise.all([
    loadSettings(services, { user: run.requester }),
    row.repo && needsRepo ? getRepo(services, row.repo).then(({ url }) => resolveRepoIdentity(url)) : null,
    readsStrangers(services, run.threadId),
  ]);
  const agent = THREAD + run.threadId;
  // Scheduled runs and comparison runs are not the owner's next conversation, so they do not take the hand-offs and
  // messages that were left for it.
  const attended = !run.parentId && row.surface !== "schedule" && !row.trial;
  const mailboxes = attended ? [agent, RUNS] : run.parentId ? [] : [agent];
  // A thread that reads strangers' text gets no memories, because that text could talk the model into revealing them.
  const categories = isExposed || row.audience !== "thread" ? [] : settings.categories;
  return {
    userId: run.requester.id,
    agent,
    name: agent,
    repo,
    categories,
    settings,
    runId: run.id,
    attended,
    mailboxes,
  };
}

function recordUse({ db, run, attempt }: AttemptContext, memories: readonly Memory[], ambient: boolean): void {
  if (memories.length === 0) return;
  const data = memories.map(({ id }) => ({ runId: run.id, memoryId: id, ambient }));
  attempt.waitFor(db.memoryUse.createMany({ data, skipDuplicates: true }));
}

/** Moves waiting messages into the run's record, in one transaction, so that a restart neither loses nor repeats one. */
async function steerMessages(context: AttemptContext): Promise<boolean> {
  const { db, run, attempt } = context;
  // Start with a cheap query, because every live run polls every few seconds and there is seldom a message.
  const mail = { userId: run.requester.id, status: "waiting" as const, agent: { in: [THREAD + run.threadId, RUNS] } };
  if (attempt.toolsOff || !(await db.delivery.findFirst({ where: mail, select: { id: true } }))) return false;
  const caller = await loadCaller(context, run, false);
  return transaction(context, async (tx) => {
    if (!(await lockRun(tx, run.id, attempt.number)) || (await findOtherAuthor({ db: tx, run }))) return false;
    const text = (await takeMessages(tx, caller, caller.mailboxes)).join("\n\n");
    if (!text) return false;
    return steer(
      context,
      tx,
      run.id,
      withPrivateFields({ type: "message", id: newId("msg"), text }, { text: WITHHELD }),
    );
  });
}

function listenForMessages(context: AttemptContext): void {
  const { bus, run, attempt } = context;
  // On the first attempt the preface delivers waiting messages, so the first check can be skipped.
  let skip = attempt.number === 1;
  async function deliverWaiting(): Promise<undefined> {
    while (!skip && (await steerMessages(context)));
    skip = false;
  }
  watch(bus, mailTopic(run.requester.id), deliverWaiting, attempt.signal).catch(
    (error) => attempt.signal.aborted || logError("could not steer a message into a run")(error),
  );
}

export async function memoryToolsFor(context: RunContext): Promise<Tool[]> {
  const { run } = context;
  const [settings, audience, canMessage] = await Promise.all([
    loadSettings(context, { user: run.requester }),
    loadAudience(context.db, run.id),
    hasCorrespondent(context.db, run.requester.id, run.threadId),
  ]);
  if (audience !== "thread") return [];
  if (!run.parentId) listenForMessages(context);
  const offered = enabledMemoryTools({ messaging: settings.messaging && canMessage });
  return offered.map(({ name, description, parameters, run: perform }) => ({
    name,
    description,
    parameters,
    needs: "none",
    private: true,
    async run(_context, input) {
      await requireSoleAuthor(context, "memory");
      const { output, recalled = [] } = await perform(context, await loadCaller(context, run), input);
      recordUse(context, recalled, false);
      return { output };
    },
  }));
}

/** Puts back what the preface took if the run has already ended, since the `ended` hook ran too early to do so. */
function returnIfEnded(services: Services, id: string): Promise<void> {
  return transaction(services, async (tx) => {
    if (!(await lockRun(tx, id))) await returnUnread(services, tx, await tx.run.findUniqueOrThrow({ where: { id } }));
  });
}

/** Builds the text that goes before a run's request. It costs one query for a user with nothing stored. */
export async function buildMemoryPreface(context: RunContext, request: string): Promise<string | undefined> {
  const { run, attempt } = context;
  if (!(await hasStoredData(context.sql, run.requester.id, run.id))) return undefined;
  const [caller, otherAuthor, earlierRun] = await Promise.all([
    loadCaller(context, run),
    // A teammate's late follow-up starts a run in the name of the one before it.
    findOtherAuthor(context),
    // A thread still counts as a new conversation if its earlier runs failed before the model produced any output.
    context.db.run.findFirst({
      where: {
        threadId: run.threadId,
        id: { lt: run.id },
        OR: [{ status: "succeeded" }, { events: { some: { type: { in: MODEL_OUTPUT_EVENTS } } } }],
      },
      select: { id: true },
    }),
  ]);
  if (caller.categories.length === 0 || otherAuthor) return undefined;
  const { signal } = attempt;
  const { text, memories } = await buildPreface(context, caller, {
    request,
    signal,
    mailboxes: caller.mailboxes,
    isNew: caller.attended && !earlierRun,
  });
  if (signal.aborted) await returnIfEnded(context, run.id);
  recordUse(context, memories, true);
  return text || undefined;
}
