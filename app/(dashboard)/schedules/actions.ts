"use server";

import { refresh } from "next/cache";
import { type Acted, act } from "#app/_server/act.ts";
import type { InputOf } from "#server/runtime.ts";

const CHANGES = ["run", "pause", "resume", "remove"] as const;
export type Change = (typeof CHANGES)[number];

export async function addSchedule(input: InputOf<"schedules.add">): Promise<Acted<unknown>> {
  return act("schedules.add", input).finally(refresh);
}

export async function changeSchedule(change: Change, id: string): Promise<Acted<unknown> | undefined> {
  return CHANGES.includes(change) ? act(`schedules.${change}`, { id }).finally(refresh) : undefined;
}
