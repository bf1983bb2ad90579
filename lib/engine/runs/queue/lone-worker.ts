import { setTimeout as sleep } from "node:timers/promises";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { transaction } from "#platform/db/transaction.ts";
import { requestStop } from "../control.ts";
import { workOnRun } from "../lifecycle.ts";
import { ALONE_FOR_MS, QUEUED_HERE } from "./queue.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const RETRY_MS = 2000;

/** Starts the worker of a CLI command that has no server. It works only on that command's runs. */
export function startLoneWorker(services: Services): () => Promise<void> {
  const { db } = services;
  const runIds = new Set<string>();
  const working = new Set<Promise<unknown>>();
  const inTurn = serialByKey();
  const stillOwned = (): object => ({ id: { in: [...runIds] }, aloneUntil: { not: null } });

  async function workOn(id: string): Promise<void> {
    while (!(await workOnRun(services, id, new AbortController().signal).catch(logError("a run was cut short")))) {
      await sleep(RETRY_MS);
      if ((await db.run.count({ where: { ...stillOwned(), id } }).catch(() => 1)) === 0) return;
    }
  }

  /** Stops the command's runs on an interrupt, because no process would be left to work on them. */
  async function stopAll(): Promise<void> {
    for (const id of runIds)
      await transaction(services, (tx) => requestStop(services, tx, id, { mode: "hard", by: "the terminal" }));
  }
  const interrupt = (): unknown => stopAll().catch(logError("could not stop a run"));

  const unsubscribe = services.bus.subscribe<string>(QUEUED_HERE, (id) => {
    if (runIds.size === 0) for (const signal of SIGNALS) process.on(signal, interrupt);
    runIds.add(id);
    const done: Promise<unknown> = inTurn(id, () => workOn(id)).then(() => working.delete(done));
    working.add(done);
  });
  const heartbeat = (): unknown =>
    db.run
      .updateMany({ where: stillOwned(), data: { aloneUntil: new Date(Date.now() + ALONE_FOR_MS) } })
      .catch(logError("could not send a heartbeat"));
  const ticker = setInterval(heartbeat, ALONE_FOR_MS / 3);

  return async () => {
    while (working.size > 0) await Promise.all(working);
    unsubscribe();
    clearInterval(ticker);
    for (const signal of SIGNALS) process.off(signal, interrupt);
  };
}
