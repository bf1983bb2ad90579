"use server";

import { redirect } from "next/navigation";
import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { secretReply } from "#components/chat/send.ts";
import { type FormState, nonEmptyFields, readFormFields } from "#components/form/state.ts";
import { formKey } from "#core/idempotency.ts";
import type { CommandName, InputOf } from "#server/runtime.ts";

/** The commands that accept a form's fields as their input, with no conversion. */
const PLAIN_COMMANDS = [
  ...(["runs.stop", "runs.mode", "approvals.deny", "approvals.answer"] as const),
  ...(["schedules.add", "schedules.run", "schedules.pause", "schedules.resume", "schedules.remove"] as const),
  ...(["memory.add", "memory.forget", "inbox.approve", "inbox.reject", "messages.send"] as const),
  ...(["handoff.create", "handoff.delete", "clients.revoke", "grants.revoke"] as const),
  ...(["threads.rename", "threads.share", "threads.hand", "threads.unshare", "inbox.dismiss"] as const),
  ...(["pulls.follow", "pulls.unfollow"] as const),
  ...(["tokens.revoke", "repos.add", "repos.remove"] as const),
  ...(["budgets.set", "budgets.unset", "users.erase"] as const),
  ...(["connectors.add", "connectors.remove", "connectors.disconnect"] as const),
] satisfies CommandName[];

export type PlainCommand = (typeof PLAIN_COMMANDS)[number];

/** Runs the command that the form's `command` field names. */
export async function runCommand(_last: FormState, form: FormData): Promise<FormState> {
  const { command, round, ...typed } = readFormFields(form);
  const name = PLAIN_COMMANDS.find((allowed) => allowed === command);
  if (!name) return { error: "This page has no such action. Reload it." };
  // Pass these fields even when empty. If omitted, they would count as unchanged or cause an error meant for the CLI.
  const { text, body, post } = typed;
  const input = {
    ...nonEmptyFields(typed),
    ...(round && { idempotencyKey: formKey(round, typed) }),
    ...(text !== undefined && { text }),
    ...(body !== undefined && { body }),
    ...(post && { post: true }),
  };
  return toFormState(await tryCommand(name, input as InputOf<PlainCommand>), typed);
}

export async function runAgain(_last: FormState, form: FormData): Promise<FormState> {
  const { id = "", harness, round } = readFormFields(form);
  const input = { id, harness, idempotencyKey: formKey(round, id, harness) };
  return toFormState(await tryCommand("dashboard.again", input as InputOf<"dashboard.again">), {}, (run) =>
    redirect(`/runs/${run.id}`),
  );
}

export async function deleteThread(_last: FormState, form: FormData): Promise<FormState> {
  const { id = "" } = readFormFields(form);
  const outcome = await tryCommand("threads.delete", { id });
  // A repeated submission finds the thread gone, which is what was asked for.
  return outcome.ok || outcome.code === "not_found" ? redirect("/chat") : toFormState(outcome);
}

export async function approve(_last: FormState, form: FormData): Promise<FormState> {
  const { id = "", answer } = readFormFields(form);
  return toFormState(await tryCommand("approvals.approve", { id, thread: answer === "thread" }));
}

export async function allowSecrets(_last: FormState, form: FormData): Promise<FormState> {
  const { thread = "", fingerprints = "" } = readFormFields(form);
  return toFormState(await tryCommand("secrets.allow", { thread, fingerprints: fingerprints.split(" ") }), {}, () => ({
    done: "This thread may now push it. Ask the agent to push again.",
  }));
}

export async function allowHost(_last: FormState, form: FormData): Promise<FormState> {
  const { thread = "", host = "" } = readFormFields(form);
  return toFormState(await tryCommand("egress.allow", { thread, host }), {}, () => ({
    done: `This thread may now reach ${host}. Ask the agent to try again.`,
  }));
}

/** Steers the thread's live run, or starts a new run in the thread and redirects to it. */
export async function sendToThread(_last: FormState, form: FormData): Promise<FormState> {
  const { id, thread, text = "", round, as } = readFormFields(form);
  const outcome = await tryCommand("ask", {
    thread,
    text: as ? `ask: ${text}` : text,
    idempotencyKey: formKey(round, text.trim()),
  });
  if (!outcome.ok) return toFormState(outcome, { text });
  const { result } = outcome;
  if (!("id" in result)) return toFormState(outcome, {}, () => ({ done: result.reply }));
  return result.id === id ? {} : redirect(`/runs/${result.id}`);
}

/** Sends a chat message when JavaScript is off. Images cannot be attached this way. */
export async function sendToChat(_last: FormState, form: FormData): Promise<FormState> {
  const typed = readFormFields(form);
  return toFormState(await tryCommand("dashboard.send", { text: "", ...nonEmptyFields(typed) }), typed, (sent) =>
    "secret" in sent ? { secret: secretReply(sent.secret) } : redirect(`/chat/${sent.thread}`),
  );
}
