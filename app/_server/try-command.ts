import { refresh } from "next/cache";
import type { FormState } from "#components/form/state.ts";
import { type ErrorCode, isAppError } from "#core/errors.ts";
import { toOutageError } from "#core/outage.ts";
import type { CommandName, InputOf, ResultOf } from "#server/runtime.ts";
import { call } from "./call.ts";

export type CommandOutcome<Result> =
  { ok: true; result: Result } | { ok: false; code: ErrorCode; message: string; fields: Record<string, string> };

/** Runs a command from a server action. An `AppError` is returned as data, so that the form can show it. */
export async function tryCommand<Name extends CommandName>(
  name: Name,
  input: InputOf<Name>,
): Promise<CommandOutcome<ResultOf<Name>>> {
  try {
    return { ok: true, result: await call(name, input) };
  } catch (error) {
    const appError = isAppError(error) ? error : toOutageError(error);
    if (!appError) throw error;
    return { ok: false, code: appError.code, message: appError.message, fields: appError.fields };
  }
}

/**
 * Converts a command's outcome to form state. The page is refreshed only on success, so that the form is still there to
 * show an error.
 */
export function toFormState<Result>(
  outcome: CommandOutcome<Result>,
  typed: Record<string, string> = {},
  done: (result: Result) => FormState = () => ({}),
): FormState {
  if (!outcome.ok) {
    const { code, message, fields } = outcome;
    // If an error concerns a field that the form lacks, no field is marked and the full message is shown instead.
    const hasUnknownField = Object.keys(fields).some((name) => !(name in typed));
    return { error: message, code, fields: hasUnknownField ? undefined : fields, typed };
  }
  refresh();
  return { done: "", ...done(outcome.result) };
}
