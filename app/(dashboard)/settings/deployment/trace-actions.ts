"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";

export async function changeTraces(_previous: FormState, form: FormData): Promise<FormState> {
  return toFormState(await tryCommand("traces.set", { content: readFormFields(form).content === "true" }));
}
