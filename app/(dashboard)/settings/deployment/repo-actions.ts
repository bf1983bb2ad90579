"use server";

import { act, toState } from "#app/_server/act.ts";
import { type FormState, typedIn } from "#components/form/state.ts";

/** Saving two empty lists restricts the repo to admins. Only the "open" button removes the restriction. */
export async function changeRepoAccess(_previous: FormState, form: FormData): Promise<FormState> {
  const { repo: name = "", do: action, read = "", write = "" } = typedIn(form);
  const change = action === "open" ? { open: true } : { read: [read], write: [write] };
  return toState(await act("repos.access", { name, ...change }), { read, write }, () => ({ done: "Saved" }));
}
