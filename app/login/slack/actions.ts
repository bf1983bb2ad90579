"use server";

import { redirect } from "next/navigation";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import type { FormState } from "#components/form/state.ts";

export async function linkAccounts(_last: FormState, form: FormData): Promise<FormState> {
  return toFormState(await tryCommand("slack.link", { token: String(form.get("token")) }), {}, () =>
    redirect("/settings"),
  );
}
