import { InMemoryCredentialStore } from "@earendil-works/pi-ai";
import * as pi from "@earendil-works/pi-coding-agent";
import { WORKSPACE } from "#core/constants.ts";
import { fitToWindow } from "../../compaction.ts";
import type { ConversationSpec } from "../../contract.ts";
import { modelOf } from "../model.ts";
import { type HostOptions, PROVIDER } from "../protocol.ts";
import { hideDocsSection } from "./prompt.ts";
import { installRetryPolicy, RETRY } from "./retries.ts";

const cwd = WORKSPACE;
const agentDir = `${process.env.HOME}/.pi`;

export async function createRuntime(): Promise<pi.ModelRuntime> {
  const runtime = await pi.ModelRuntime.create({
    credentials: new InMemoryCredentialStore(),
    modelsPath: null,
    refreshOnCreate: false,
  });
  // One runtime serves every conversation. Each conversation's model carries its own token.
  runtime.registerProvider(PROVIDER, { apiKey: "per-run" });
  return runtime;
}

/** Links the stored entries into one chain. Entries rebuilt from the record have no parent yet. */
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

/** Returns a loader that reads nothing from disk: no extensions, skills, settings or context files. */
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

function compactionSettings(
  configured: HostOptions["compaction"],
  { model }: ConversationSpec,
): HostOptions["compaction"] {
  const { reserveTokens, keepRecentTokens } = pi.DEFAULT_COMPACTION_SETTINGS;
  return {
    reserveTokens: configured.reserveTokens ?? fitToWindow(reserveTokens, model.context),
    keepRecentTokens: configured.keepRecentTokens ?? fitToWindow(keepRecentTokens, model.context),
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
      {
        cacheWarming: "off",
        steeringMode: "all",
        compaction: compactionSettings(compaction, spec),
        retry: RETRY,
        // The server has already scaled each image.
        images: { autoResize: false },
        // The proxy decides how long a model may be silent.
        httpIdleTimeoutMs: 0,
      },
      { projectTrusted: false },
    ),
    resourceLoader: resourcesOf(spec),
    tools: tools.map(({ name }) => name),
    customTools: tools,
    sessionManager: pi.SessionManager.inMemory(cwd, undefined, transcriptOf(spec)),
  });
  // pi copies the whole conversation in each step for its extensions to edit, and there are none here.
  session.extensionRunner.emitContext = async (messages) => messages;
  installRetryPolicy(session);
  hideDocsSection(session);
  return session;
}
