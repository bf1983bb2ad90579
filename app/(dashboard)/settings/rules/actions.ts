"use server";

import { call } from "#app/_server/call.ts";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";
import type { ResultOf } from "#server/runtime.ts";

export interface ReplayState extends FormState {
  draft?: string;
  result?: ResultOf<"gate.replay">;
}

async function adopt(draft: string, rules: string): Promise<ReplayState> {
  const outcome = await tryCommand("gate.adopt", { permission: draft, seen: rules });
  if (outcome.ok) return toFormState(outcome, {}, ({ text }) => ({ done: "Adopted", seen: { rules: text } }));
  if (outcome.code !== "conflict") return { draft, error: outcome.message, seen: { rules } };
  const { text } = await call("gate.rules", {});
  const error = `Not adopted: someone else changed the rules first. To replace their change, try your draft again and adopt it. The rules are now:\n${text}`;
  return { draft, error, seen: { rules: text } };
}

/** Adopts the draft only if it is the one that was just tried. A draft that has been edited since is tried again. */
export async function submitDraft(_previous: FormState, form: FormData): Promise<ReplayState> {
  const { draft = "", tried, rules = "" } = readFormFields(form);
  if (tried === draft) return adopt(draft, rules);
  const outcome = await tryCommand("gate.replay", { permission: draft });
  return { draft, seen: { rules }, ...(outcome.ok ? { result: outcome.result } : { error: outcome.message }) };
}

export async function revertRules(): Promise<FormState> {
  return toFormState(await tryCommand("gate.revert", {}));
}
