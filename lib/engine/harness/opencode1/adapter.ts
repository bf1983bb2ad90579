import type { ConversationSpec, Harness, HarnessSettings, Host, HostServices } from "../contract.ts";
import { opencode } from "../opencode/adapter.ts";
import { createConversation, type Sessions } from "./conversation.ts";
import { createDirectoryPool, type Directory } from "./directories.ts";
import { modelSetup } from "./model.ts";
import { FORMAT, type SessionData } from "./protocol.ts";
import { startServer } from "./server.ts";
import { isAnswer, toEntries, toEvents } from "./transcript.ts";

async function createSession({ call, path }: Directory, spec: ConversationSpec): Promise<string> {
  const { bearer, instructions, subagentInstructions } = spec;
  const run: SessionData = { bearer, instructions, subagentInstructions };
  const { id } = await call<{ id: string }>("POST", "/session", { title: "run", metadata: { run } });
  // Replay events, because OpenCode 1's own import is a CLI command and would need another process.
  if (spec.entries.length > 0)
    await call("POST", "/sync/replay", { directory: path, events: toEvents(spec.entries, id) });
  return id;
}

async function startHost(services: HostServices, settings: HarnessSettings): Promise<Host> {
  const sessions: Sessions = new Map();
  const server = await startServer(services, settings, (event) => sessions.get(event.properties.sessionID)?.(event));
  const takeDirectory = createDirectoryPool(server);
  // A trial directory proves that the relay loads, and does most of the first directory's start-up work in advance.
  const trial = takeDirectory({
    wire: "openai-chat",
    provider: { options: {} },
    maxOutput: 0,
    maxCommandMinutes: 0,
    workspace: false,
    tools: [],
  });
  (await server.starting(trial)).release();

  return {
    pid: server.pid,
    version: server.version,
    exited: server.exited,
    stop: server.stop,
    ping: () => server.call("GET", "/global/health"),
    async open(spec, onEvent) {
      const { model, workspace, tools, maxCommandMinutes } = spec;
      const directory = await takeDirectory({
        ...modelSetup(model, services.urls.local, settings),
        workspace,
        tools,
        maxCommandMinutes,
      });
      const id = await createSession(directory, spec).catch((error) => {
        directory.release();
        throw error;
      });
      return createConversation({ server, sessions, directory, id }, spec, onEvent);
    },
  };
}

export const opencode1: Harness = { ...opencode, format: FORMAT, startHost, toEntries, isAnswer };
