"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readBaseValues, readFormFields } from "#components/form/state.ts";

export async function checkRepo(_previous: FormState, form: FormData): Promise<FormState> {
  const { repo: name = "" } = readFormFields(form);
  return toFormState(await tryCommand("repos.check", { name, background: true }));
}

export async function saveRepo(_previous: FormState, form: FormData): Promise<FormState> {
  const { repo: name = "", ...typed } = readFormFields(form);
  // Only the edited fields are saved, so that someone else's change to another field stays. Without JavaScript, no
  // field is marked as edited.
  const edited = Object.keys(readBaseValues(form));
  const changes = Object.entries(typed).filter(([field]) => edited.length === 0 || edited.includes(field));
  const outcome = await tryCommand("repos.set", { ...Object.fromEntries(changes), name });
  return toFormState(outcome, typed, () => ({ done: "Saved" }));
}
