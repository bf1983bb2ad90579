"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";
import type { InputOf } from "#server/runtime.ts";

export async function readChangedFile(input: InputOf<"dashboard.file">): Promise<{ content?: string; error?: string }> {
  const outcome = await tryCommand("dashboard.file", input);
  return outcome.ok ? outcome.result : { error: outcome.message };
}

export async function openPullRequest(_last: FormState, form: FormData): Promise<FormState> {
  const { id = "", repo = "" } = readFormFields(form);
  return toFormState(await tryCommand("dashboard.propose", { id, repo }));
}
