"use server";

import { redirect } from "next/navigation";
import { act } from "#app/_server/act.ts";

/** Answers why not, if it could not be done. */
export async function linkAccounts(_previous: string | undefined, form: FormData): Promise<string | undefined> {
  const acted = await act("slack.link", { token: String(form.get("token")) });
  return acted.ok ? redirect("/settings") : acted.message;
}
