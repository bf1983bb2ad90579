"use server";

import { tryCommand } from "#app/_server/try-command.ts";
import type { InputOf } from "#server/runtime.ts";

export async function readChangedFile(input: InputOf<"dashboard.file">): Promise<{ content?: string; error?: string }> {
  const outcome = await tryCommand("dashboard.file", input);
  return outcome.ok ? outcome.result : { error: outcome.message };
}
