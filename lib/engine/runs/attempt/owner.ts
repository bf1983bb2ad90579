import type { Actor } from "#core/command.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import type { AttemptContext } from "../hooks.ts";

/** Returns an attempt as its workspace sees it. Pass the requester with their repo rights loaded. */
export function toWorkspaceOwner({ run, attempt }: AttemptContext, requester: Actor): WorkspaceOwner {
  const { number, signal, record, abandon, onClose } = attempt;
  const isPlanning = (): boolean => attempt.mode === "plan";
  return { ...run, requester, attempt: number, isPlanning, signal, record, abandon, onClose };
}
