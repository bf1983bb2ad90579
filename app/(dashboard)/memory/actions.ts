"use server";

import { redirect } from "next/navigation";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import {
  EDIT_CONFLICT_MESSAGE,
  type FormState,
  nonEmptyFields,
  readBaseValues,
  readFormFields,
  tokenShownOnce,
} from "#components/form/state.ts";
import { memoryUrl } from "#components/memory/query.ts";
import type { Category } from "#platform/config/blocks/memory.ts";

export async function pairClient(_last: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = readFormFields(form);
  return toFormState(await tryCommand("clients.add", { name: name.trim() }), { name }, tokenShownOnce);
}

export async function addGrant(_last: FormState, form: FormData): Promise<FormState> {
  const typed = readFormFields(form);
  const { client = "", repo } = nonEmptyFields(typed);
  return toFormState(
    await tryCommand("grants.add", { client, repo, categories: form.getAll("categories") as Category[] }),
    typed,
  );
}

export async function editMemory(last: FormState, form: FormData): Promise<FormState> {
  const typed = readFormFields(form);
  const { id = "", text = "", category, repo, view, q, before, drawn = "null" } = nonEmptyFields(typed);
  const ifText: string | undefined = last.seen?.text ?? readBaseValues(form).text ?? JSON.parse(drawn) ?? undefined;
  const acted = await tryCommand("memory.edit", { id, text, category: category as Category, repo, ifText });
  const stored = acted.ok ? undefined : acted.fields.ifText;
  if (stored !== undefined)
    return {
      error: EDIT_CONFLICT_MESSAGE,
      code: "conflict",
      fields: { text: `Changed to "${stored}" since you began to edit.` },
      typed,
      seen: { text: stored },
    };
  return toFormState(acted, typed, () => redirect(`${memoryUrl({ view, q, before })}#${id}`, "replace"));
}
