"use server";

import { refresh } from "next/cache";
import { redirect } from "next/navigation";
import { type Acted, act } from "#app/_server/act.ts";
import type { Outcome } from "#components/ui/action-form.tsx";
import type { HarnessName, Mode } from "#core/words.ts";

/** Browsers send a form's line breaks as CRLF. */
const field = (form: FormData, name: string): string => String(form.get(name) ?? "").replaceAll("\r\n", "\n");

function outcomeOf(acted: Acted<unknown>, done?: string): Outcome {
  refresh();
  return acted.ok ? { done } : { error: acted.message };
}

export async function stopRun(_last: Outcome, form: FormData): Promise<Outcome> {
  return outcomeOf(await act("runs.stop", { id: field(form, "id"), mode: field(form, "mode") as "soft" | "hard" }));
}

export async function setMode(_last: Outcome, form: FormData): Promise<Outcome> {
  return outcomeOf(await act("runs.mode", { id: field(form, "id"), mode: field(form, "mode") as Mode }));
}

export async function runAgain(_last: Outcome, form: FormData): Promise<Outcome> {
  const acted = await act("dashboard.again", { id: field(form, "id"), harness: field(form, "harness") as HarnessName });
  return acted.ok ? redirect(`/runs/${acted.result.id}`) : outcomeOf(acted);
}

export async function answerApproval(_last: Outcome, form: FormData): Promise<Outcome> {
  const [id, answer] = [field(form, "id"), field(form, "answer")];
  if (answer === "once" || answer === "thread")
    return outcomeOf(await act("approvals.approve", { id, thread: answer === "thread" }));
  return outcomeOf(await act("approvals.deny", { id, reason: field(form, "reason") || undefined }));
}

export async function allowHost(_last: Outcome, form: FormData): Promise<Outcome> {
  const host = field(form, "host");
  return outcomeOf(
    await act("egress.allow", { thread: field(form, "thread"), host }),
    `This thread may now reach ${host}. Ask the agent to try again.`,
  );
}

/** Steers the thread's live run, or starts its next and goes there. */
export async function sendToThread(_last: Outcome, form: FormData): Promise<Outcome> {
  const text = field(form, "text");
  const acted = await act("ask", { thread: field(form, "thread"), text });
  if (!acted.ok) return { error: acted.message, typed: text };
  if (!("id" in acted.result)) return outcomeOf(acted, acted.result.reply);
  return acted.result.id === field(form, "id") ? {} : redirect(`/runs/${acted.result.id}`);
}
