// The plugin that is loaded into OpenCode. It keeps OpenCode's loop, prompt and tool descriptions, and relays tool
// calls to the gate.

import { asFields } from "#core/fields.ts";
import type { ToolResult } from "#core/tool.ts";
import { relay } from "../../relay.ts";
import { NO_TIMEOUTS } from "../model.ts";
import {
  BUILT_IN_TOOLS,
  dataUrl,
  PLUGIN_ID,
  PROVIDER,
  type Registration,
  type RunData,
  SUBAGENT,
} from "../protocol.ts";
import type { Call, ModelContext, PluginContext, ToolDefinition } from "./context.ts";
import { fitToRun } from "./prompt.ts";
import { withWholeAnswer } from "./subagent.ts";

const SESSION_CACHE_MS = 30_000;

async function setup(context: PluginContext<{ server: string }>): Promise<void> {
  const models = new Map<string, object>();
  const toolNames = new Set<string>();

  // This is cached because each step looks its session up three times, and a session's run never changes.
  const sessions = new Map<string, { run: RunData; isSubagent: boolean }>();

  async function sessionOf(sessionID: string): Promise<{ run: RunData; isSubagent: boolean }> {
    const known = sessions.get(sessionID);
    if (known) return known;
    const { metadata, parentID } = await context.session.get({ sessionID });
    if (!metadata?.run) throw new Error("This session belongs to no run.");
    const session = { run: metadata.run as RunData, isSubagent: parentID !== undefined };
    sessions.set(sessionID, session);
    setTimeout(() => sessions.delete(sessionID), SESSION_CACHE_MS);
    return session;
  }

  async function callGate(
    tool: string,
    input: unknown,
    { id, sessionID, messageID, signal }: Call,
  ): Promise<ToolResult> {
    const { run, isSubagent } = await sessionOf(sessionID);
    const call = { step: messageID, callId: id, tool, input, subagent: isSubagent ? sessionID : undefined };
    return relay(context.options.server, run.bearer, call, signal);
  }

  const relayed =
    (tool: string): ToolDefinition["execute"] =>
    async (input, call) => {
      const { output, isError, images = [] } = await callGate(tool, input, call);
      // OpenCode treats a failed command as ordinary output, not as a tool error.
      if (isError && tool !== "shell") throw new Error(output);
      const files = images.map((image) => ({ type: "file", mime: image.mime, uri: dataUrl(image) }));
      return { content: [{ type: "text", text: output }, ...files] };
    };

  await context.tool.transform((tools) => {
    for (const { id } of tools.list()) {
      if (id !== SUBAGENT && !BUILT_IN_TOOLS.includes(id)) tools.remove(id);
      tools.update(id, (tool) => {
        if (id !== SUBAGENT) delete tool.output;
        tool.execute = id === SUBAGENT ? withWholeAnswer(context, tool.execute) : relayed(id);
      });
    }
    // Each run supplies the description and the schema, and the gate checks the input.
    for (const name of toolNames) {
      tools.add({
        name,
        description: name,
        input: { type: "object" },
        options: { codemode: false },
        execute: relayed(name),
      });
    }
  });
  await context.tool.hook("execute.before", async (call) => {
    if (call.tool !== SUBAGENT) return;
    // A subagent always uses its run's model, and must finish before its call returns.
    const { background: _background, model: _model, ...input } = asFields(call.input);
    call.input = input;
    const { output, isError } = await callGate(SUBAGENT, input, call);
    if (isError) throw new Error(output);
  });
  await context.provider.transform((providers) => {
    const info = {
      id: PROVIDER,
      name: "Switchboard",
      activation: "enabled",
      package: "@opencode/ai/providers/openai-compatible",
      // OpenCode ignores these in a model's own settings.
      settings: NO_TIMEOUTS,
    };
    providers.add({ info, models: [...models.values()] });
  });

  const fit = async (event: ModelContext): Promise<void> => fitToRun(event, await sessionOf(event.sessionID));
  await context.session.hook("context", fit);
  await context.session.hook("compaction", fit);
  await context.session.hook("http.request", async ({ sessionID, request }) => {
    request.headers.set("authorization", `Bearer ${(await sessionOf(sessionID)).run.bearer}`);
  });

  // This is registered last, so that a response from it proves that the whole plugin has loaded.
  await context.rpc.register(
    { id: PLUGIN_ID, methods: { register: { input: { type: "object" }, output: { type: "object" } } }, events: {} },
    {
      async register(wanted: Registration) {
        for (const model of wanted.models) models.set(model.id, model);
        for (const name of wanted.tools) toolNames.add(name);
        if (wanted.models.length > 0) await context.provider.reload();
        if (wanted.tools.length > 0) await context.tool.reload();
        return {};
      },
    },
  );
}

export default { id: PLUGIN_ID, setup };
