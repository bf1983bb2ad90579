// Asks each forge what has changed. Every node runs this, and the one that moves a row's `dueAt` does that work.
import { log, logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { followPull, type Pass } from "#features/pulls/follow.ts";
import { FORGE_DUE } from "#features/pulls/following.ts";
import { nextBatch } from "#features/pulls/pace.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Repo } from "#machine/git/repos.ts";
import { cursorKey, readChanges } from "./changes.ts";
import { refreshPermissions } from "./permissions.ts";
import { connectedRepos, hasAnyCredential, openRepo } from "./repos.ts";

/** The longest time between two looks at the database for work that is due. */
const TICK_MS = 5000;

/** With a webhook, polling only finds what was not delivered. */
function intervalOf({ settings: { pollSeconds, webhookSecretEnv } }: Forge): number {
  return (pollSeconds ?? (webhookSecretEnv ? 300 : 60)) * 1000;
}

async function pollRepos(services: Services, forge: Forge, repos: Repo[], signal: AbortSignal): Promise<void> {
  const { db } = services;
  const byKey = Map.groupBy(repos, (repo) => cursorKey(forge, forge.fullNameOf(repo)));
  const cursors = await db.forgeCursor.findMany({ where: { key: { in: [...byKey.keys()] } } });
  for (const [key, [repo]] of byKey) {
    const cursor = cursors.find((each) => each.key === key);
    const dueAt = new Date(Date.now() + intervalOf(forge));
    // What happened before a repo was first seen is left alone.
    if (!cursor) await db.forgeCursor.createMany({ data: { key, changedAt: new Date(), dueAt }, skipDuplicates: true });
    if (!repo || !cursor || cursor.dueAt > new Date()) continue;
    if ((await db.forgeCursor.updateMany({ where: { key, dueAt: cursor.dueAt }, data: { dueAt } })).count === 0)
      continue;
    await openRepo(services, repo, signal)
      .then((opened) => readChanges(services, opened))
      .catch((error) => signal.aborted || log.warn({ err: error }, `could not poll ${repo.name}`));
    signal.throwIfAborted();
  }
}

/** Reads one batch of the pull requests that are due. Returns whether more are waiting. */
async function pollPulls(services: Services, forge: Forge, repos: Repo[], signal: AbortSignal): Promise<boolean> {
  const { db } = services;
  const startedAt = new Date();
  const onForge = { repo: { in: repos.map(({ name }) => name) } };
  const where = { ...onForge, dueAt: { lte: startedAt } };
  const due = await db.pullRequest.findMany({ where, select: { repo: true, number: true }, orderBy: { dueAt: "asc" } });
  if (due.length === 0) return false;
  const open = await db.pullRequest.count({ where: { ...onForge, state: "open" } });
  const pass: Pass = { startedAt, signal, mirrors: new Map(), pace: { intervalMs: intervalOf(forge), open } };
  const batch = nextBatch(due);
  for (const row of batch) {
    const repo = repos.find(({ name }) => name === row.repo);
    const claim = {
      where: { ...where, repo: row.repo, number: row.number },
      data: { dueAt: new Date(Date.now() + intervalOf(forge)) },
    };
    const [claimed] = await db.pullRequest.updateManyAndReturn(claim);
    if (repo && claimed) await followPull(services, repo, claimed, pass);
    signal.throwIfAborted();
  }
  return batch.length < due.length;
}

/** Starts polling, and returns a function that stops it. */
export async function startPolling(services: Services): Promise<() => Promise<void>> {
  const { db, bus, forges } = services;
  const stopped = new AbortController();
  const { signal } = stopped;
  /** One forge is asked one thing at a time, and a slow one does not hold up the others. */
  const working = new Map<string, Promise<void>>();
  const wokenMeanwhile = new Set<string>();
  let timer: NodeJS.Timeout | undefined;

  async function poll(forge: Forge): Promise<void> {
    const repos = (await connectedRepos(services)).filter((repo) => forges.of(repo) === forge);
    if (repos.length === 0) return;
    await refreshPermissions(services, forge, repos, intervalOf(forge), signal);
    await pollRepos(services, forge, repos, signal);
    if (await pollPulls(services, forge, repos, signal)) wokenMeanwhile.add(forge.name);
  }

  function start(forge: Forge): void {
    if (working.has(forge.name)) return;
    const polling = poll(forge).catch((error) => void (signal.aborted || logError("could not poll a forge")(error)));
    working.set(
      forge.name,
      polling.then(() => {
        working.delete(forge.name);
        if (wokenMeanwhile.delete(forge.name) && !signal.aborted) start(forge);
      }),
    );
  }

  function tick(): void {
    clearTimeout(timer);
    if (signal.aborted) return;
    timer = setTimeout(tick, Math.min(TICK_MS, ...forges.all().map(intervalOf)));
    if (hasAnyCredential(services)) forges.all().forEach(start);
  }

  // Deliveries may have been missed while the server was down.
  if (hasAnyCredential(services)) {
    const data = { dueAt: new Date() };
    await Promise.all([
      db.forgeCursor.updateMany({ data }),
      db.pullRequest.updateMany({ where: { dueAt: { not: null } }, data }),
    ]);
  }
  const unsubscribe = bus.subscribe(FORGE_DUE, () => {
    for (const name of working.keys()) wokenMeanwhile.add(name);
    tick();
  });
  tick();
  return async () => {
    unsubscribe();
    clearTimeout(timer);
    stopped.abort();
    await Promise.all(working.values());
  };
}
