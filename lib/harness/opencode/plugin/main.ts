// Loaded into OpenCode. It leaves OpenCode its own loop, prompt and tool descriptions, and takes over what the tools do.
import { relay } from "../../relay.ts";
import { PLUGIN_ID, PROVIDER, type Registration, type RunData, STOCK_TOOLS } from "../protocol.ts";
import type { ModelContext, PluginContext, ToolDefinition } from "./context.ts";
import { fitToRun } from "./prompt.ts";

async function setup(context: PluginContext<{ server: string }>): Promise<void> {
  const models = new Map<string, object>();
  const toolNames = new Set<string>();

  async function runOf(sessionID: string): Promise<RunData> {
    const run = (await context.session.get({ sessionID })).metadata?.run;
    if (!run) throw new Error("This session belongs to no run.");
    return run as RunData;
  }

  const relayed =
    (tool: string): ToolDefinition["execute"] =>
    async (input, { id, sessionID, messageID, signal }) => {
      const { bearer } = await runOf(sessionID);
      const {
        output,
        isError,
        images = [],
      } = await relay(context.options.server, bearer, { step: messageID, callId: id, tool, input }, signal);
      // OpenCode counts a command's failure as its output.
      if (isError && tool !== "shell") throw new Error(output);
      const files = images.map(({ mime, data }) => ({ type: "file", mime, uri: `data:${mime};base64,${data}` }));
      return { content: [{ type: "text", text: output }, ...files] };
    };

  await context.tool.transform((tools) => {
    for (const { id } of tools.list()) {
      if (!STOCK_TOOLS.includes(id)) tools.remove(id);
      tools.update(id, (tool) => {
        delete tool.output;
        tool.execute = relayed(id);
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
  await context.provider.transform((providers) => {
    const info = {
      id: PROVIDER,
      name: "Switchboard",
      activation: "enabled",
      package: "@opencode/ai/providers/openai-compatible",
    };
    providers.add({ info, models: [...models.values()] });
  });

  const fit = async (event: ModelContext): Promise<void> => fitToRun(event, await runOf(event.sessionID));
  await context.session.hook("context", fit);
  await context.session.hook("compaction", fit);
  await context.session.hook("http.request", async ({ sessionID, request }) => {
    request.headers.set("authorization", `Bearer ${(await runOf(sessionID)).bearer}`);
  });

  // Last, so that an answer to it proves that all the rest is in place.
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
