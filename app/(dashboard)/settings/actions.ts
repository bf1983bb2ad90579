"use server";

import { redirect } from "next/navigation";
import { act } from "#app/_server/act.ts";
import { call } from "#app/_server/call.ts";
import type { FormState } from "#components/settings/action-form.tsx";
import { plural } from "#components/ui/format.ts";
import type { InputOf } from "#server/runtime.ts";
import { toState, typedIn } from "./form-state.ts";

type Target = InputOf<"config.clear">;

const STALE = "Not saved: someone else changed this first. Save again to replace their change.";

export async function saveSettings(target: Target, previous: FormState, form: FormData): Promise<FormState> {
  const { seen: drawn = "{}", unset, ...typed } = typedIn(form);
  // A fault redraws the page, but the edits that it kept were still made against what was seen before.
  const stored: Record<string, string> = { ...JSON.parse(drawn), ...previous.seen };
  const edits = Object.entries({ ...typed, ...(unset && { [unset]: "" }) }).filter(
    ([key, text]) => key in stored && text.trim() !== stored[key]?.replaceAll("\r\n", "\n"),
  );
  const seen = Object.fromEntries(edits.map(([key]) => [key, stored[key] ?? ""]));
  const values = Object.fromEntries(edits.map(([key, text]) => [key, text.trim()]));
  const acted = await act("settings.save", { ...target, values, seen });
  const state = toState(acted, Object.fromEntries(edits), () => ({
    done: edits.length > 0 ? "Saved" : "Nothing to save",
  }));
  if (acted.ok) return state;
  if (!acted.message.includes("since you opened this page")) return { ...state, seen };

  const { fields } = await call("settings.view", target);
  for (const key of Object.keys(acted.fields)) seen[key] = fields[key]?.stored ?? "";
  return { ...state, seen, fault: STALE };
}

export async function clearSettings(target: Target): Promise<FormState> {
  return toState(await act("config.clear", target), {}, ({ cleared }) => ({
    done: `Cleared ${plural(cleared, "setting")}`,
  }));
}

export async function reloadFiles(): Promise<FormState> {
  return toState(await act("config.reload", {}), {}, ({ dropped }) => ({
    done: dropped.length > 0 ? `Reloaded. The file replaced ${dropped.map(({ key }) => key).join(", ")}` : "Reloaded",
  }));
}

export async function createToken(_previous: FormState, form: FormData): Promise<FormState> {
  const typed = typedIn(form);
  return toState(await act("tokens.create", { label: typed.label, expires: typed.expires }), typed, ({ token }) => ({
    secret: { about: "Copy this token now. It is not shown again.", value: token },
  }));
}

export async function revokeToken(id: string): Promise<FormState> {
  return toState(await act("tokens.revoke", { id }), {}, () => ({}));
}

export async function addChannel(_previous: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = typedIn(form);
  return toState(await act("channels.add", { name }), { name }, ({ id }) =>
    redirect(`/settings/channels/${encodeURIComponent(id)}`),
  );
}

export async function addRepo(_previous: FormState, form: FormData): Promise<FormState> {
  const typed = typedIn(form);
  const { name = "", url = "", tokenEnv = "" } = typed;
  const acted = await act("repos.add", { name: name.trim(), url, tokenEnv: tokenEnv.trim() || undefined });
  return toState(acted, typed, () => ({ done: "Added" }));
}

export async function removeRepo(name: string): Promise<FormState> {
  return toState(await act("repos.remove", { name }), {}, () => ({}));
}
