"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";

export async function changeTraces(_previous: FormState, form: FormData): Promise<FormState> {
  const { endpoint, content } = readFormFields(form);
  if (endpoint === undefined) return toFormState(await tryCommand("traces.set", { content: content === "true" }));
  const outcome = await tryCommand("traces.set", { endpoint: endpoint.trim() || "none" });
  return toFormState(outcome, { endpoint }, () => ({ done: "Saved" }));
}
