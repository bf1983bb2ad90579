import { newId } from "#core/ids.ts";
import type { ConversationSpec } from "../contract.ts";
import { modelRef } from "./model.ts";
import type { RunData } from "./protocol.ts";
import type { OpenCodeServer } from "./server.ts";

export async function createSession(server: OpenCodeServer, id: string, spec: ConversationSpec): Promise<void> {
  const { bearer, instructions, workspace, tools, entries } = spec;
  const run: RunData = { bearer, instructions, workspace, tools };
  const location = { directory: server.directory };
  const session = {
    id,
    location,
    title: "run",
    metadata: { run },
    model: { ...modelRef(spec.model), variant: spec.effort ?? undefined },
  };
  if (entries.length === 0) return void (await server.call("POST", "/api/session", session));

  // Message ids are unique across the server, where the same history may be open already.
  const prefix = newId("msg");
  const messages = entries.map(({ value }, index) => ({
    ...JSON.parse(value),
    id: `${prefix}_${String(index).padStart(6, "0")}`,
  }));
  const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const info = { ...session, projectID: "global", cost: 0, tokens, time: { created: Date.now(), updated: Date.now() } };
  await server.call("POST", "/api/experimental/session/import", { location, info, messages });
}
