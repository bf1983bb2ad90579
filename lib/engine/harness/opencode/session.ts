import { newId } from "#core/ids.ts";
import type { ConversationSpec } from "../contract.ts";
import { modelRef } from "./model.ts";
import type { RunData } from "./protocol.ts";
import type { OpenCodeServer } from "./server.ts";

interface Message {
  id?: string;
  /** On a compaction: the first of the earlier messages that the model still sees. */
  metadata?: { keepID?: string };
}

/**
 * Gives each message a new id that ends in its index. Ids must be unique across the server, where the same history may
 * already be open.
 */
function renumbered(messages: readonly Message[]): Message[] {
  const prefix = newId("msg");
  const idAt = (index: number): string => `${prefix}_${String(index).padStart(6, "0")}`;
  return messages.map(({ metadata, ...message }, index) => {
    const keepID = metadata?.keepID;
    // `keepID` is either a message's stored id, or the id that an earlier import gave it.
    const kept = keepID && Number(/_(\d{6})$/.exec(keepID)?.[1] ?? messages.findIndex(({ id }) => id === keepID));
    return {
      ...message,
      id: idAt(index),
      metadata: typeof kept === "number" ? { ...metadata, keepID: idAt(kept) } : metadata,
    };
  });
}

export async function createSession(server: OpenCodeServer, id: string, spec: ConversationSpec): Promise<void> {
  const { bearer, instructions, subagentInstructions, workspace, tools, maxCommandMinutes, entries } = spec;
  const run: RunData = { bearer, instructions, subagentInstructions, workspace, tools, maxCommandMinutes };
  const location = { directory: server.directory };
  const session = {
    id,
    location,
    title: "run",
    metadata: { run },
    model: { ...modelRef(spec.model), variant: spec.effort ?? undefined },
  };
  if (entries.length === 0) return void (await server.call("POST", "/api/session", session));

  const messages = renumbered(entries.map(({ value }) => JSON.parse(value)));
  const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const info = { ...session, projectID: "global", cost: 0, tokens, time: { created: Date.now(), updated: Date.now() } };
  await server.call("POST", "/api/experimental/session/import", { location, info, messages });
}
