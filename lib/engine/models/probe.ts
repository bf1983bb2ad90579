// One small real call with a tool, which shows that a model's address, credentials and name are right.
import { messageOf } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { readLimited } from "#core/read-limited.ts";
import { headline } from "#core/text.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import type { Config } from "#platform/config/load.ts";
import { mask } from "#platform/record/mask.ts";
import { extractErrorMessage, isKeyRejection } from "./failures.ts";
import type { Body } from "./formats/api-format.ts";
import { keyRejectedMessage, readCredentials } from "./keys.ts";
import type { Model } from "./model.ts";
import { buildPromptCall } from "./prompt-once.ts";
import { findModel } from "./providers.ts";
import { callModel } from "./upstream.ts";

const TIMEOUT_SECONDS = 60;

export const PROBE_TOOL = "report_ready";
const PROMPT = `This is a connection test. Call the ${PROBE_TOOL} tool with the status "ok".`;
const TOOL = { name: PROBE_TOOL, description: "Reports that you can call tools." };
const SCHEMA = { type: "object", properties: { status: { type: "string" } }, required: ["status"] };

/** The tool is not forced, because models that think refuse that. `toolCall` matches a response that calls a tool. */
const PROBES: Record<ApiFormatName, { tool: Body; toolCall: RegExp }> = {
  "anthropic-messages": { tool: { ...TOOL, input_schema: SCHEMA }, toolCall: /"type":\s*"tool_use"/ },
  "openai-chat": {
    tool: { type: "function", function: { ...TOOL, parameters: SCHEMA } },
    toolCall: /"tool_calls":\s*\[\s*\{/,
  },
  "openai-responses": {
    tool: { type: "function", ...TOOL, parameters: SCHEMA, strict: false },
    toolCall: /"type":\s*"function_call"/,
  },
  google: { tool: { functionDeclarations: [{ ...TOOL, parameters: SCHEMA }] }, toolCall: /"functionCall":\s*\{/ },
};

/** Returns what is wrong with the model, or undefined if it called the tool. */
async function findProblem(config: Config, model: Model, signal: AbortSignal): Promise<string | undefined> {
  const probe = PROBES[model.card.wire];
  const call = buildPromptCall(model, PROMPT, signal, { tools: [probe.tool] });
  const response = await callModel(model, readCredentials(config, model), call, {});
  signal.throwIfAborted();
  if ("error" in response) {
    const words = extractErrorMessage(response.error);
    if (isKeyRejection(response)) return `${keyRejectedMessage(model)}. The reason: ${words}`;
    return `The call failed with status ${response.status}: ${words}`;
  }
  const text = String((await readLimited(response.stream, MIB)).bytes);
  if (probe.toolCall.test(text)) return undefined;
  const error = /^data: ?(\{.*"error":\s*\{.*)$/m.exec(text)?.[1];
  if (error) return `The response broke off: ${extractErrorMessage(error)}`;
  if (!/^\s*(data:|event:|:|\{)/.test(text)) return `${model.baseUrl} did not answer as a model does. Check baseUrl.`;
  return "It answered, but did not call the tool that it was asked to. Agents need a model, and a server, with tool calling.";
}

/** Calls a model once. Returns why no run could use it, or null if one could. */
export async function probeModel(config: Config, id: string): Promise<string | null> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const problem = await Promise.try(() => findProblem(config, findModel(config, id), signal)).catch((error) =>
    signal.aborted ? `It did not answer within ${TIMEOUT_SECONDS} s.` : messageOf(error),
  );
  return problem ? headline(mask(problem).replace(/\s+/g, " "), 1000) : null;
}
