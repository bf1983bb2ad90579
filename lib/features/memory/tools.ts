// The memory and messaging tools, which runs and paired clients share.

import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { ToolSpec } from "#core/tool.ts";
import { parametersOf } from "#engine/tools/tool.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import type { Caller } from "./caller.ts";
import { category, idField, memoryText, textField } from "./fields.ts";
import { memoryFrame } from "./frames.ts";
import { loadAgentDirectory } from "./messages/agents.ts";
import { proposeContinuing, proposeGroup } from "./messages/proposals.ts";
import { sendAgentMessage } from "./messages/send.ts";
import { recall } from "./search.ts";
import type { Settings } from "./settings.ts";
import { saveMemory } from "./store.ts";

type Run<Input> = (
  services: Services,
  caller: Caller,
  input: Input,
) => Promise<{ output: string; recalled?: Memory[] }>;

export interface MemoryTool extends ToolSpec {
  messaging?: boolean;
  run: Run<unknown>;
}

function ability<Input extends z.ZodType>({
  input,
  run,
  ...rest
}: Omit<MemoryTool, "parameters" | "run"> & { input: Input; run: Run<z.output<Input>> }): MemoryTool {
  return {
    ...rest,
    parameters: parametersOf(input),
    async run(services, caller, rawInput) {
      if (caller.categories.length === 0)
        throw new AppError("forbidden", "The owner has granted this agent nothing here.");
      if (rest.messaging && !caller.settings.messaging)
        throw new AppError("forbidden", "The owner has turned messaging off.");
      return run(services, caller, parseInput(input, rawInput ?? {}));
    },
  };
}

function requireCategory(caller: Caller, wanted: readonly Category[]): Category[] {
  const granted = wanted.filter((item) => caller.categories.includes(item));
  if (granted.length > 0) return granted;
  throw new AppError("forbidden", `The owner has granted this agent only: ${caller.categories.join(", ")}.`);
}

const memoryRecall = ability({
  name: "memory_recall",
  description:
    "Search what the person you work for has saved about themselves and this project. With no query, the newest.",
  input: z.object({
    query: z.string().optional().describe("Words that the memory would contain"),
    categories: z.array(category).optional(),
    limit: z.int().min(1).max(50).default(10),
  }),
  async run(services, caller, { query, categories, limit }) {
    const scope = {
      ...caller,
      categories: requireCategory(caller, categories?.length ? categories : caller.categories),
    };
    const recalled = await recall(services, scope, query, limit);
    return { output: memoryFrame(recalled).text ?? "No memory matches.", recalled };
  },
});

const memoryRemember = ability({
  name: "memory_remember",
  description:
    "Save something lasting about the person you work for, for their later conversations. A project memory shows in this repo only. Never save a secret.",
  input: z.object({ text: memoryText, category }),
  async run({ db }, caller, input) {
    requireCategory(caller, [input.category]);
    const repo = input.category === "project" ? caller.repo : null;
    if (input.category === "project" && !repo)
      throw new AppError("invalid", "A project memory needs a repo, and this conversation has none.");
    const draft = { ...input, repo, userId: caller.userId, source: caller.runId ?? caller.name };
    const { id, approved } = await db.$transaction((tx) =>
      saveMemory(tx, { ...draft, approved: caller.settings.save === "auto" }),
    );
    return {
      output: approved
        ? `Saved as ${id}.`
        : `Proposed as ${id}. It waits in the owner's inbox, and cannot be recalled until they approve it.`,
    };
  },
});

const listAgents = ability({
  name: "list_agents",
  description:
    "List the other agents of the person you work for, their groups, and your conversations with their receipts.",
  messaging: true,
  input: z.object({}),
  run: async ({ db }, caller) => ({ output: JSON.stringify(await loadAgentDirectory(db, caller)) }),
});

export const messageBody: z.ZodString = textField(8000);

const sendMessage = ability({
  name: "send_message",
  description:
    "Send a message to another agent. Give one of to, group_id, conversation_id and reply_to. An answer arrives by itself, so do not wait for it.",
  messaging: true,
  input: z.object({
    body: messageBody,
    idempotency_key: z.guid("expected a UUID").describe("A new UUID for each message. Repeat it only to retry."),
    to: idField.optional().describe("A name from list_agents, or <person>/<agent>, which that person must approve"),
    group_id: idField.optional(),
    conversation_id: idField.optional(),
    reply_to: idField.optional().describe("A message's id"),
  }),
  async run(
    services,
    caller,
    { body, to, idempotency_key: key, group_id: groupId, conversation_id: conversationId, reply_to: replyTo },
  ) {
    const sent = await sendAgentMessage(services, caller, { body, key, to, groupId, conversationId, replyTo });
    const { id, duplicate, receipts } = sent;
    return { output: JSON.stringify({ id, conversation_id: sent.conversationId, duplicate, receipts }) };
  },
});

const proposeCollaboration = ability({
  name: "propose_collaboration",
  description: "Ask the owner to create a group of their agents, or to let a conversation continue past its cap.",
  messaging: true,
  input: z.object({
    kind: z.enum(["create", "continue"]),
    conversation_id: idField.optional().describe("For continue"),
    agents: z.array(idField).min(1).max(20).optional().describe("For create. By default, all."),
    reason: textField(500).optional(),
  }),
  async run({ db }, caller, { kind, conversation_id: conversationId, agents, reason }) {
    if (kind === "create") {
      const { id } = await db.$transaction((tx) => proposeGroup(tx, caller, agents, reason));
      return { output: `Proposed. Once the owner approves it, send to group_id "${id}".` };
    }
    if (!conversationId) throw new AppError("invalid", "conversation_id: required to continue");
    await db.$transaction((tx) => proposeContinuing(tx, caller, conversationId, reason));
    return { output: "Proposed. The conversation takes more messages once the owner approves it." };
  },
});

export const MEMORY_TOOLS: readonly MemoryTool[] = [
  memoryRecall,
  memoryRemember,
  listAgents,
  sendMessage,
  proposeCollaboration,
];

/** Returns the tools to offer a model, leaving out the messaging tools when messaging is off. */
export function enabledMemoryTools({ messaging }: Pick<Settings, "messaging">): MemoryTool[] {
  return MEMORY_TOOLS.filter((item) => messaging || !item.messaging);
}
