import { createContext, Script } from "node:vm";
import { AppError } from "#core/errors.ts";

const MAX_MS = 2000;
/** Searching less text than this is never slow, so it skips the cost of the timeout's thread. */
const SMALL_CHARACTERS = 32_000;

const script = new Script("work()");
let context: { work?: () => string } | undefined;

/**
 * Runs a search with a time limit. It blocks the event loop, and a near match in a repetitive file can take minutes.
 */
export function withSearchTimeout(content: string, path: string, work: () => string): string {
  if (content.length < SMALL_CHARACTERS) return work();
  context ??= createContext();
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout: MAX_MS });
  } catch (error) {
    // The error comes from another context, so `instanceof Error` would not recognize it.
    const code = typeof error === "object" && error !== null && "code" in error && error.code;
    if (code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new AppError("too_large", `Searching ${path} took more than ${MAX_MS / 1000} seconds. Use the shell for it.`);
  } finally {
    context.work = undefined;
  }
}
