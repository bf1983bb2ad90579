import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { ConversationSpec, Harness, HarnessSettings, Host, HostServices } from "../contract.ts";
import { relayMissingError } from "./client.ts";
import { createConversation, type Sessions } from "./conversation.ts";
import { modelInfo } from "./model.ts";
import { PLUGIN_ID, type Registration } from "./protocol.ts";
import { type OpenCodeServer, startServer } from "./server.ts";
import { createSession } from "./session.ts";
import { formatResult, isAnswer, toCall, toEntries } from "./translate.ts";

export async function startHost(
  services: HostServices,
  settings: HarnessSettings,
): Promise<Host & { server: OpenCodeServer }> {
  const sessions: Sessions = new Map();
  const server = await startServer(services, settings, (event) => sessions.get(event.data?.sessionID ?? "")?.(event));

  const register = (input: Registration): Promise<unknown> =>
    server.call("POST", `/api/rpc/${PLUGIN_ID}/register`, { input });
  await server.starting(
    register({ models: [], tools: [] }).catch((error) => {
      throw relayMissingError(messageOf(error));
    }),
  );

  const registered = new Set<string>();
  async function prepareFor({ model, tools }: ConversationSpec): Promise<void> {
    const models = [modelInfo(model, services.urls.local)].filter(({ id }) => !registered.has(id));
    const names = tools.map(({ name }) => name).filter((name) => !registered.has(name));
    if (models.length + names.length > 0) await register({ models, tools: names });
    for (const name of [...models.map(({ id }) => id), ...names]) registered.add(name);
  }

  return {
    server,
    pid: server.pid,
    version: server.version,
    exited: server.exited,
    stop: server.stop,
    ping: () => server.call("GET", "/api/info"),
    async open(spec, onEvent) {
      const id = newId("ses");
      await prepareFor(spec);
      await createSession(server, id, spec);
      return createConversation(server, sessions, id, onEvent);
    },
  };
}

export const opencode: Harness = { startHost, toCall, formatResult, toEntries, isAnswer, hasSubagents: true };
