"use server";

import { redirect } from "next/navigation";
import { call } from "#app/_server/call.ts";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import {
  EDIT_CONFLICT_MESSAGE,
  type FormState,
  readBaseValues,
  readFormFields,
  tokenShownOnce,
} from "#components/form/state.ts";
import { plural } from "#components/ui/format.ts";
import type { InputOf } from "#server/runtime.ts";

type Target = InputOf<"config.clear">;

export async function saveSettings(target: Target, previous: FormState, form: FormData): Promise<FormState> {
  const { seen: rendered = "{}", unset, ...typed } = readFormFields(form);
  // The page may have re-rendered during the edit or after an error, so compare with the values that the user saw when
  // they began editing.
  const stored: Record<string, string> = { ...JSON.parse(rendered), ...readBaseValues(form), ...previous.seen };
  const edits = Object.entries(unset ? { [unset]: "" } : typed).filter(
    ([key, text]) => key in stored && text.trim() !== stored[key]?.replaceAll("\r\n", "\n"),
  );
  const seen = Object.fromEntries(edits.map(([key]) => [key, stored[key] ?? ""]));
  const values = Object.fromEntries(edits.map(([key, text]) => [key, text.trim()]));
  const outcome = await tryCommand("settings.save", { ...target, values, seen });
  const state = toFormState(outcome, Object.fromEntries(edits), () => ({
    done: edits.length > 0 ? (unset ? "Reset" : "Saved") : "Nothing to save",
    keepsEdits: Boolean(unset),
  }));
  if (outcome.ok) return state;
  if (outcome.code !== "conflict") return { ...state, seen };

  const { fields } = await call("settings.view", target);
  for (const key of Object.keys(outcome.fields)) seen[key] = fields[key]?.stored ?? "";
  // There is no conflict if the same value is already stored, as happens after a lost response.
  const isAlreadyStored = Object.keys(outcome.fields).every((key) => seen[key] === values[key]);
  if (isAlreadyStored && Object.keys(outcome.fields).length > 0) return saveSettings(target, { seen }, form);
  return { ...state, seen, error: EDIT_CONFLICT_MESSAGE };
}

export async function clearSettings(target: Target): Promise<FormState> {
  return toFormState(await tryCommand("config.clear", target), {}, ({ cleared }) => ({
    done: `Cleared ${plural(cleared, "setting")}`,
  }));
}

export async function reloadFiles(): Promise<FormState> {
  return toFormState(await tryCommand("config.reload", {}), {}, ({ dropped }) => ({
    done: dropped.length > 0 ? `Reloaded. The file replaced ${dropped.map(({ key }) => key).join(", ")}` : "Reloaded",
  }));
}

export async function createToken(_previous: FormState, form: FormData): Promise<FormState> {
  const typed = readFormFields(form);
  return toFormState(
    await tryCommand("tokens.create", { label: typed.label, expires: typed.expires }),
    typed,
    tokenShownOnce,
  );
}

export async function addChannel(_previous: FormState, form: FormData): Promise<FormState> {
  const typed = readFormFields(form);
  const input = { name: typed.name ?? "", private: Boolean(typed.private) };
  return toFormState(await tryCommand("channels.add", input), typed, ({ id }) =>
    redirect(`/settings/channels/${encodeURIComponent(id)}`),
  );
}

export async function changeChannelAccess(_previous: FormState, form: FormData): Promise<FormState> {
  const { channel: name = "", do: action, members = "" } = readFormFields(form);
  const change = action === "open" ? { open: true } : { members: [members] };
  return toFormState(await tryCommand("channels.access", { name, ...change }), { members }, () => ({ done: "Saved" }));
}
