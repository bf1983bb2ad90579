// Runs inside OpenCode's hosts, whose own subagent tool returns only the text of the subagent's last step.
import { Reply } from "#engine/runs/attempt/reply.ts";

export interface SubagentStep {
  id: string;
  text: string;
  hasCalls: boolean;
  isCut: boolean;
}

export interface Subagent {
  /** Returns the subagent's steps since the last message that it was sent. */
  newSteps(): Promise<SubagentStep[]>;
  /** Sends a message, and resolves once the subagent has stopped again. */
  send(text: string): Promise<unknown>;
}

/** Returns the whole answer of a subagent that has stopped, asking it to go on if need be. Throws if none comes. */
export async function collectSubagentAnswer({ newSteps, send }: Subagent): Promise<string> {
  const reply = new Reply();
  for (;;) {
    for (const { id, text, hasCalls, isCut } of await newSteps()) {
      if (hasCalls) reply.addCall(id);
      reply.addText(id, text);
      if (isCut) reply.markCut(id);
    }
    const shortfall = reply.shortfall();
    if (!shortfall) return reply.text;
    if ("error" in shortfall) throw new Error(`${shortfall.error}\n\n${reply.text}`.trim());
    reply.read({ type: "delivered", id: shortfall.ask.id });
    await send(shortfall.ask.text);
  }
}
