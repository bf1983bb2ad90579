// A worker takes longer to start than most pushes take to scan, so an idle one is kept for a while.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { builtPath } from "#core/env.ts";
import type { SecretMatch } from "./secret-rules.ts";

const KEEP_MS = 60_000;
const TIMEOUT_MS = 60_000;

const idle = new Map<Worker, NodeJS.Timeout>();

function forget(worker: Worker): void {
  clearTimeout(idle.get(worker));
  idle.delete(worker);
}

function takeWorker(root: string): Worker {
  const [kept] = idle.keys();
  const worker: Worker = kept ?? new Worker(builtPath(root, "secret-scan.js")).on("error", () => forget(worker));
  forget(worker);
  worker.ref();
  return worker;
}

function keepWorker(worker: Worker): void {
  const end = (): void => {
    forget(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.set(worker, setTimeout(end, KEEP_MS).unref());
}

/** Searches a piece of a file for secrets, in a worker thread. `root` is where Switchboard is installed. */
export async function searchForSecrets(
  root: string,
  piece: { path: string; text: string },
  signal: AbortSignal,
): Promise<SecretMatch[]> {
  const worker = takeWorker(root);
  worker.postMessage(piece);
  try {
    const [matches] = await once(worker, "message", {
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    keepWorker(worker);
    return matches;
  } catch (error) {
    // Its late answer must not reach the next search.
    await worker.terminate();
    throw error;
  }
}
