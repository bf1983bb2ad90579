"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";

/** Saving two empty lists restricts the repo to admins. Only the "open" button removes the restriction. */
export async function changeRepoAccess(_previous: FormState, form: FormData): Promise<FormState> {
  const { repo: name = "", do: action, read = "", write = "" } = readFormFields(form);
  const change = action === "open" ? { open: true } : { read: [read], write: [write] };
  return toFormState(await tryCommand("repos.access", { name, ...change }), { read, write }, () => ({ done: "Saved" }));
}
