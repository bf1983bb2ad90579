import type { Context } from "#core/command.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { describeWait, listOpenWaits, toPrompt } from "#engine/gate/approvals/prompt.ts";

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

  async function show(): Promise<void> {
    const waits = await listOpenWaits(db, runId);
    const ids = waits.map(({ id }) => id);
    if (ids.join() === shown.join()) return;
    const added = waits.filter(({ id, kind }) => kind !== "call" && !shown.includes(id));
    shown = ids;
    if (surface === "mcp" && added.length > 0) asked.abort();
    else if (prompt) prompt(waits.flatMap((wait) => toPrompt(wait) ?? []));
    else for (const wait of added) progress?.(describeWait(wait), "warning");
    if (ids.length === 0) progress?.("Working", "status");
  }
  return {
    asked: asked.signal,
    refresh: () => inTurn("", show).catch(logError("could not read what a run waits for")),
  };
}
