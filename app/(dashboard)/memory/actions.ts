"use server";

import { redirect } from "next/navigation";
import { act, toState } from "#app/_server/act.ts";
import { basesIn, type FormState, filledIn, STALE, tokenShownOnce, typedIn } from "#components/form/state.ts";
import { addressOf } from "#components/memory/place.ts";
import type { Category } from "#platform/config/blocks/memory.ts";

export async function pairClient(_last: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = typedIn(form);
  return toState(await act("clients.add", { name: name.trim() }), { name }, tokenShownOnce);
}

export async function addGrant(_last: FormState, form: FormData): Promise<FormState> {
  const typed = typedIn(form);
  const { client = "", repo } = filledIn(typed);
  return toState(await act("grants.add", { client, repo, categories: form.getAll("categories") as Category[] }), typed);
}

export async function editMemory(last: FormState, form: FormData): Promise<FormState> {
  const typed = typedIn(form);
  const { id = "", text = "", category, repo, view, q, before, drawn = "null" } = filledIn(typed);
  const ifText: string | undefined = last.seen?.text ?? basesIn(form).text ?? JSON.parse(drawn) ?? undefined;
  const acted = await act("memory.edit", { id, text, category: category as Category, repo, ifText });
  const stored = acted.ok ? undefined : acted.fields.ifText;
  if (stored !== undefined)
    return {
      fault: STALE,
      code: "conflict",
      fields: { text: `Changed to "${stored}" since you began to edit.` },
      typed,
      seen: { text: stored },
    };
  return toState(acted, typed, () => redirect(`${addressOf({ view, q, before })}#${id}`, "replace"));
}
