import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { until } from "./server.ts";

/** Starts `switchboard acp` and connects the official Agent Client Protocol client to it. */
export async function openEditor(world, { args = [], env } = {}) {
  const { program, env: base } = world.server;
  const child = spawn(process.execPath, [program, "acp", ...args], { env: { ...base, ...env } });
  const updates = [];
  const questions = [];
  const { agent } = client({ name: "test" })
    .onNotification(
      "session/update",
      ({ params }) => void updates.push({ id: params.sessionId, at: performance.now(), ...params.update }),
    )
    .onRequest("session/request_permission", async ({ params }) => {
      const kind = await new Promise((answer) => questions.push({ ...params, answer }));
      return {
        outcome: { outcome: "selected", optionId: params.options.find((option) => option.kind === kind).optionId },
      };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });

  function session(sessionId, { modes }) {
    const of = (kind) => updates.filter((update) => update.id === sessionId && update.sessionUpdate === kind);
    return {
      id: sessionId,
      modes,
      of,
      text: (kind = "agent_message_chunk") =>
        of(kind)
          .map(({ content }) => content.text)
          .join(""),
      prompt: (text, ...more) =>
        agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
      setMode: (modeId) => agent.request("session/set_mode", { sessionId, modeId }),
      cancel: () => agent.notify("session/cancel", { sessionId }),
      runs: async () => (await world.admin.call("runs.list", { thread: sessionId })).runs,
    };
  }
  return {
    child,
    questions,
    question: () => until(() => questions.shift()),
    async start(cwd = world.repo) {
      const created = await agent.request("session/new", { cwd, mcpServers: [] });
      return session(created.sessionId, created);
    },
    load: async (sessionId) =>
      session(sessionId, await agent.request("session/load", { sessionId, cwd: world.repo, mcpServers: [] })),
  };
}
