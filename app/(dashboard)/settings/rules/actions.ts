"use server";

import { tryCommand } from "#app/_server/try-command.ts";
import { type FormState, readFormFields } from "#components/form/state.ts";
import type { ResultOf } from "#server/runtime.ts";

export interface ReplayState extends FormState {
  draft?: string;
  result?: ResultOf<"gate.replay">;
}

export async function replayDraft(_previous: FormState, form: FormData): Promise<ReplayState> {
  const { draft = "" } = readFormFields(form);
  const outcome = await tryCommand("gate.replay", { permission: draft });
  return outcome.ok ? { draft, result: outcome.result } : { draft, error: outcome.message };
}
