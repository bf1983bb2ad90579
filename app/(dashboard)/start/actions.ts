"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";

export async function connectProvider(_previous: FormState, form: FormData): Promise<FormState> {
  const { provider = "", key = "", model = "" } = readFormFields(form);
  const outcome = await tryCommand("providers.connect", { provider, key, model: model.trim() || undefined });
  // The key is not sent back to refill the form.
  return toFormState(outcome, { provider, key: "", model });
}

export async function addFirstRepo(_previous: FormState, form: FormData): Promise<FormState> {
  const { url = "", token = "" } = readFormFields(form);
  const last =
    url
      .trim()
      .replace(/(\.git)?\/*$/, "")
      .split(/[/:]/)
      .at(-1) ?? "";
  const name =
    last
      .toLowerCase()
      .replace(/[^a-z0-9_-]+/g, "-")
      .replace(/^[-_]+/, "") || "repo";
  return toFormState(await tryCommand("repos.add", { name, url, token: token.trim() || undefined }), {
    url,
    token: "",
  });
}
