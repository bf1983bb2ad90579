"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readBaseValues, readFormFields } from "#components/form/state.ts";
import type { Grant } from "#core/constants.ts";

export async function addGroup(_previous: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = readFormFields(form);
  return toFormState(await tryCommand("groups.set", { name }), { name });
}

/** Sends only the lists that were edited, so that someone else's change to another list is kept. */
export async function saveGroup(_previous: FormState, form: FormData): Promise<FormState> {
  const { group: name = "", seen = "{}", ...typed } = readFormFields(form);
  const stored: Record<string, string> = { ...JSON.parse(seen), ...readBaseValues(form) };
  const edited = (key: string): string[] | undefined =>
    (typed[key] ?? "") === stored[key] ? undefined : (typed[key] ?? "").split("\n").filter(Boolean);
  const lists = {
    members: edited("members"),
    claims: edited("claims"),
    grants: edited("grants") as Grant[] | undefined,
  };
  return toFormState(await tryCommand("groups.set", { name, ...lists }), typed, ({ signedOut }) => ({
    done:
      signedOut.length > 0
        ? `Saved. Someone who holds less invited ${signedOut.join(", ")}, so they need a new sign-in link`
        : "Saved",
  }));
}

export async function saveClaim(_previous: FormState, form: FormData): Promise<FormState> {
  const { claim = "" } = readFormFields(form);
  return toFormState(await tryCommand("groups.claim", { claim }), { claim }, () => ({ done: "Saved" }));
}

export async function removeGroup(_previous: FormState, form: FormData): Promise<FormState> {
  return toFormState(await tryCommand("groups.remove", { name: readFormFields(form).group ?? "" }));
}
