"use server";

import { redirect } from "next/navigation";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";

export async function connect(_previous: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = readFormFields(form);
  return toFormState(await tryCommand("connectors.connect", { name }), {}, ({ link }) => redirect(link));
}
