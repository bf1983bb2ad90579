"use server";

import { refresh } from "next/cache";
import { type Acted, act } from "#app/_server/act.ts";
import type { CommandName, InputOf } from "#server/runtime.ts";

const COMMANDS = [
  "memory.add",
  "memory.edit",
  "memory.forget",
  "inbox.approve",
  "inbox.reject",
  "handoff.create",
  "handoff.delete",
  "clients.add",
  "clients.revoke",
  "grants.add",
  "grants.revoke",
  "messages.send",
] as const satisfies CommandName[];

export type MemoryCommand = (typeof COMMANDS)[number];

/** Runs a command with a form's fields as its input. An empty field is one that was not given. */
export async function submit(name: MemoryCommand, _before: unknown, form: FormData): Promise<Acted<unknown>> {
  if (!COMMANDS.includes(name)) return { ok: false, message: "This page has no such action.", fields: {} };
  const given = [...form].filter(([key, value]) => !key.startsWith("$") && value !== "");
  const lists = name === "grants.add" ? { categories: form.getAll("categories") } : {};
  const acted = await act(name, { ...Object.fromEntries(given), ...lists } as InputOf<MemoryCommand>);
  if (acted.ok) refresh();
  return acted;
}
