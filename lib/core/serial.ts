export type Enqueue = <Result>(
  key: string,
  task: () => Promise<Result>,
  options?: { shared?: boolean },
) => Promise<Result>;

interface Queue {
  /** Resolves when the last task that runs alone has ended. */
  alone?: Promise<unknown>;
  /** Resolves when every task has ended. */
  all: Promise<unknown>;
}

/** Runs tasks that share a key one at a time, in order. Consecutive `shared` tasks run side by side. */
export function serialByKey(): Enqueue {
  const queues = new Map<string, Queue>();
  return (key, task, { shared = false } = {}) => {
    const before = queues.get(key);
    const result = ((shared ? before?.alone : before?.all) ?? Promise.resolve()).then(task);
    const all: Promise<unknown> = Promise.allSettled([before?.all, result]).then(
      () => queues.get(key)?.all === all && queues.delete(key),
    );
    queues.set(key, { alone: shared ? before?.alone : all, all });
    return result;
  };
}
