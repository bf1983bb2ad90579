import { isFault } from "#core/errors.ts";
import type { CommandName, InputOf, ResultOf } from "#server/runtime.ts";
import { call } from "./call.ts";

export type Acted<Result> =
  { ok: true; result: Result } | { ok: false; message: string; fields: Record<string, string> };

/** A command for a server action: a fault comes back as data, for the form to show. */
export async function act<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<Acted<ResultOf<Name>>> {
  try {
    return { ok: true, result: await call(name, input) };
  } catch (error) {
    if (!isFault(error)) throw error;
    return { ok: false, message: error.message, fields: error.fields };
  }
}
