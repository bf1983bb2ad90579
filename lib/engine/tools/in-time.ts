import { createContext, Script } from "node:vm";
import { Fault } from "#core/errors.ts";

const MAX_MS = 2000;
/** A search of less text than this is never slow, and is spared the timer's thread. */
const SMALL_CHARACTERS = 32_000;

const script = new Script("work()");
let context: { work?: () => string } | undefined;

/** Searching a file shares the server's event loop, and a near miss in one that repeats itself can take minutes. */
export function inTime(content: string, path: string, work: () => string): string {
  if (content.length < SMALL_CHARACTERS) return work();
  context ??= createContext();
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout: MAX_MS });
  } catch (error) {
    if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Fault("too_large", `Searching ${path} took more than ${MAX_MS / 1000} seconds. Use the shell for it.`);
  } finally {
    context.work = undefined;
  }
}
