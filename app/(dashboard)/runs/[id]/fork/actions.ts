"use server";

import { redirect } from "next/navigation";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, nonEmptyFields, readFormFields } from "#components/form/state.ts";
import { formKey } from "#core/idempotency.ts";
import type { InputOf } from "#server/runtime.ts";

export async function forkRun(_last: FormState, form: FormData): Promise<FormState> {
  const { round, ...typed } = readFormFields(form);
  const { id, step, text = "", harness, model } = nonEmptyFields(typed);
  const input = { id, step: Number(step), text, harness, model, idempotencyKey: formKey(round, typed) };
  return toFormState(await tryCommand("runs.fork", input as InputOf<"runs.fork">), typed, (run) =>
    redirect(`/runs/${run.id}`),
  );
}
