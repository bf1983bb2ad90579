import { type Api, InMemoryCredentialStore, type Model } from "@earendil-works/pi-ai";
import * as pi from "@earendil-works/pi-coding-agent";
import { EFFORTS } from "#core/words.ts";
import type { ConversationSpec } from "../../contract.ts";
import { type HostOptions, PI_API, PROVIDER } from "../protocol.ts";

const cwd = process.cwd();
const agentDir = `${process.env.HOME}/.pi`;

export async function createRuntime(): Promise<pi.ModelRuntime> {
  const runtime = await pi.ModelRuntime.create({
    credentials: new InMemoryCredentialStore(),
    modelsPath: null,
    refreshOnCreate: false,
  });
  // One runtime serves every conversation. Each one's model carries its own bearer.
  runtime.registerProvider(PROVIDER, { apiKey: "per-run" });
  return runtime;
}

function modelOf({ model, bearer }: ConversationSpec, server: string): Model<Api> {
  return {
    id: model.name,
    name: model.name,
    provider: PROVIDER,
    api: PI_API[model.wire],
    baseUrl: `${server}/api/model`,
    headers: { authorization: `Bearer ${bearer}` },
    reasoning: model.efforts.length > 0,
    thinkingLevelMap: Object.fromEntries(
      EFFORTS.map((effort) => [effort, model.efforts.includes(effort) ? effort : null]),
    ),
    input: model.images ? ["text", "image"] : ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: model.context,
    maxTokens: model.maxOutput,
    compat: model.compat,
  };
}

/** The stored entries as one chain. Those that were made from the record have no parent yet. */
function transcriptOf({ entries, history }: ConversationSpec): pi.FileEntry[] {
  const chain: pi.SessionEntry[] = entries.map(({ value }) => JSON.parse(value));
  const header = {
    type: "session" as const,
    version: pi.CURRENT_SESSION_VERSION,
    id: history,
    timestamp: new Date().toISOString(),
    cwd,
  };
  return [header, ...chain.map((entry, index) => ({ ...entry, parentId: chain[index - 1]?.id ?? null }))];
}

/** Loads nothing from any disk: no extension, skill, setting or context file. */
function resourcesOf({ instructions }: ConversationSpec): pi.ResourceLoader {
  const extensions = { extensions: [], errors: [], runtime: pi.createExtensionRuntime() };
  return {
    getExtensions: () => extensions,
    getSkills: () => ({ skills: [], diagnostics: [] }),
    getPrompts: () => ({ prompts: [], diagnostics: [] }),
    getThemes: () => ({ themes: [], diagnostics: [] }),
    getAgentsFiles: () => ({ agentsFiles: [] }),
    getSystemPrompt: () => undefined,
    getSystemPromptSource: () => undefined,
    getAppendSystemPrompt: () => [instructions],
    getAppendSystemPromptSources: () => [],
    extendResources() {},
    async reload() {},
  };
}

export async function createSession(
  modelRuntime: pi.ModelRuntime,
  { server, compaction }: HostOptions,
  spec: ConversationSpec,
  tools: pi.ToolDefinition[],
): Promise<pi.AgentSession> {
  const { session } = await pi.createAgentSession({
    cwd,
    agentDir,
    modelRuntime,
    model: modelOf(spec, server),
    thinkingLevel: spec.effort ?? "off",
    settingsManager: pi.SettingsManager.inMemory(
      { cacheWarming: "off", steeringMode: "all", compaction },
      { projectTrusted: false },
    ),
    resourceLoader: resourcesOf(spec),
    tools: tools.map(({ name }) => name),
    customTools: tools,
    sessionManager: pi.SessionManager.inMemory(cwd, undefined, transcriptOf(spec)),
  });
  return session;
}
