// The plugin that is loaded into OpenCode 1, once per directory. It keeps OpenCode's loop, prompt and tool
// descriptions, and relays tool calls to the gate.

import { asFields } from "#core/fields.ts";
import type { ToolResult } from "#core/tool.ts";
import { correctSystemPrompt } from "../../opencode/plugin/prompt.ts";
import { dataUrl, PLUGIN_ID } from "../../opencode/protocol.ts";
import { relay } from "../../relay.ts";
import type { Part } from "../events.ts";
import { type SessionData, TASK, toVersion2 } from "../protocol.ts";
import { configHooks, relayedTools, waitForSetup } from "./config.ts";
import type { Call, Hooks, PluginInput } from "./context.ts";
import {
  createDefinitionHook,
  escapeMentions,
  orderAsSeen,
  PLACEHOLDER_DESCRIPTION,
  restoreMentions,
} from "./prompt.ts";
import { completeTask } from "./subagent.ts";

/**
 * Each tool's required fields. OpenCode does not validate a plugin tool's input, and our server's error would use field
 * names that the model does not know.
 */
const REQUIRED: Record<string, string[]> = {
  bash: ["command"],
  read: ["filePath"],
  write: ["filePath", "content"],
  edit: ["filePath", "oldString", "newString"],
  apply_patch: ["patchText"],
  glob: ["pattern"],
  grep: ["pattern"],
};

interface Session {
  run: SessionData;
  isSubagent: boolean;
  /** The id of the session's current step. */
  step?: string;
  /** The newest message. OpenCode stores its parts one by one, so a step that starts meanwhile would miss some. */
  newest?: { id: string; parts: Part[] };
}

async function server({ directory, client }: PluginInput, options: { server: string }): Promise<Hooks> {
  const setup = await waitForSetup(directory);
  const define = createDefinitionHook(setup);
  const sessions = new Map<string, Session>();

  async function sessionOf(id: string): Promise<Session> {
    const known = sessions.get(id);
    if (known) return known;
    const { parentID, metadata } = (await client.session.get({ path: { id } })).data ?? {};
    const run = parentID ? (await sessionOf(parentID)).run : (metadata?.run as SessionData | undefined);
    if (!run) throw new Error("This session belongs to no run.");
    const session = { run, isSubagent: parentID !== undefined };
    sessions.set(id, session);
    return session;
  }

  async function callGate(
    tool: string,
    input: unknown,
    { sessionID, messageID, callID, abort }: Call,
  ): Promise<ToolResult> {
    const { run, isSubagent } = await sessionOf(sessionID);
    const call = { step: messageID, callId: callID, subagent: isSubagent ? sessionID : undefined };
    const result = await relay(options.server, run.bearer, { ...call, ...toVersion2({ tool, input }) }, abort);
    // OpenCode treats a failed command as ordinary output, not as a tool error.
    if (result.isError && tool !== "bash") throw new Error(result.output);
    return result;
  }

  const relayed = (name: string): Hooks["tool"][string] => ({
    description: setup.tools.find((tool) => tool.name === name)?.description ?? PLACEHOLDER_DESCRIPTION,
    args: {},
    async execute(input, call) {
      const missing = REQUIRED[name]?.filter((field) => typeof asFields(input)[field] !== "string") ?? [];
      if (missing.length > 0) throw new Error(`The ${name} tool needs ${missing.join(" and ")}, as text.`);
      const { output, images = [] } = await callGate(name, input, call);
      const attachments = images.map((image) => ({ type: "file", mime: image.mime, url: dataUrl(image) }));
      return { output, attachments };
    },
  });

  return {
    ...configHooks(setup),
    tool: Object.fromEntries(relayedTools(setup).map((name) => [name, relayed(name)])),
    "tool.definition": async ({ toolID }, definition) => define(toolID, definition),
    async event({ event: { type, properties } }) {
      if (type === "session.deleted") sessions.delete(properties.sessionID);
      if (type !== "message.updated" || properties.info.role !== "assistant") return;
      const session = sessions.get(properties.sessionID);
      if (session) session.step = properties.info.id;
    },
    async "tool.execute.before"({ tool, ...call }, { args }) {
      if (tool !== TASK) return;
      // A subagent must finish before its call returns, and `task_id` could name another run's session.
      for (const field of ["task_id", "background", "command"]) delete args[field];
      await callGate(TASK, args, { ...call, messageID: (await sessionOf(call.sessionID)).step ?? "" });
      if (typeof args.prompt === "string") args.prompt = escapeMentions(args.prompt);
    },
    async "tool.execute.after"({ tool }, result) {
      if (tool === TASK) await completeTask(client, result);
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID);
      for (const part of session.isSubagent ? parts : [])
        if (part.type === "text") part.text = restoreMentions(part.text);
      session.newest = { id: message.id, parts };
    },
    async "experimental.chat.messages.transform"(_input, { messages }) {
      orderAsSeen(messages);
      for (const part of messages.flatMap(({ parts }) => parts))
        if (part.type === "tool" && part.tool === TASK && typeof part.state.input.prompt === "string")
          part.state.input.prompt = restoreMentions(part.state.input.prompt);
      const last = messages.at(-1);
      const newest = last && sessions.get(last.info.sessionID)?.newest;
      if (newest?.id === last?.info.id && newest && last.parts.length < newest.parts.length) last.parts = newest.parts;
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const { run, isSubagent } = await sessionOf(sessionID);
      const builtIn = correctSystemPrompt(system.join("\n"), directory, setup.workspace);
      system.splice(0, system.length, `${builtIn}\n\n${isSubagent ? run.subagentInstructions : run.instructions}`);
    },
    async "chat.headers"({ sessionID }, { headers }) {
      headers.authorization = `Bearer ${(await sessionOf(sessionID)).run.bearer}`;
    },
  };
}

export default { id: PLUGIN_ID, server };
