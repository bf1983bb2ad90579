import type { Context } from "#core/command.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { describeWait, listOpenWaits, type OpenWait, toPrompt } from "#engine/gate/approvals/prompt.ts";

interface WaitDisplay {
  /** Call this when the run may have begun or ended a wait. */
  refresh(): Promise<void>;
  /** Aborts when an MCP client must be given the run's question or plan, since it cannot answer during its call. */
  asked: AbortSignal;
}

/** Shows a waiting caller what a run needs from a person: as a prompt on a terminal, and otherwise as text. */
export function showWaits({ db, progress, prompt, surface }: Context, runId: string): WaitDisplay {
  const asked = new AbortController();
  const inTurn = serialByKey();
  let shown: string[] = [];

  // The caller reports a held call itself, except on a terminal, where only an escalated one is left to it.
  const needsText = (wait: OpenWait): boolean => (prompt ? !toPrompt(wait) && !wait.escalated : wait.kind !== "call");

  async function show(): Promise<void> {
    const waits = await listOpenWaits(db, runId);
    const ids = waits.map(({ id }) => id);
    if (ids.join() === shown.join()) return;
    const added = waits.filter((wait) => needsText(wait) && !shown.includes(wait.id));
    shown = ids;
    if (surface === "mcp" && added.length > 0) asked.abort();
    else for (const wait of added) progress?.(describeWait(wait), "warning");
    prompt?.(waits.flatMap((wait) => toPrompt(wait) ?? []));
    if (ids.length === 0) progress?.("Working", "status");
  }
  return {
    asked: asked.signal,
    refresh: () => inTurn("", show).catch(logError("could not read what a run waits for")),
  };
}
