import { existsSync, mkdirSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Env } from "#core/env.ts";
import { newId } from "#core/ids.ts";
import { logged } from "#core/log.ts";

/** `owner` is a thread's id, or a run's for a disposable copy. */
export function workspaceFolder(env: Env, owner: string): string {
  return join(env.home, "workspaces", owner);
}

/** Deleting a large checkout takes seconds, so it is moved aside first. */
export function discardFolder(env: Env, folder: string): void {
  if (!existsSync(folder)) return;
  const aside = join(env.home, "trash", newId("old"));
  mkdirSync(join(env.home, "trash"), { recursive: true });
  renameSync(folder, aside);
  rm(aside, { recursive: true, force: true }).catch(logged("could not remove a workspace"));
}
