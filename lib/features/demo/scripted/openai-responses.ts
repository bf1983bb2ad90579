import { checkCallIds, checkFunctions } from "./openai-rules.ts";
import { type Completion, type Message, type ScriptedApi, splitIntoChunks, textOf } from "./types.ts";

interface Item {
  type?: string;
  id?: string;
  role?: string;
  content?: unknown;
  summary?: unknown;
  call_id?: string;
  name?: string;
  arguments?: string;
  output?: unknown;
  [field: string]: unknown;
}

const isSystem = ({ role }: Item): boolean => role === "system" || role === "developer";

/** In this API format, a model's message and its tool calls are separate items. */
function readItems(items: Item[]): Message[] {
  const messages: Message[] = [];
  for (const { type, role, content, call_id: id = "", name = "", arguments: input = "{}", output } of items) {
    const last = messages.at(-1);
    if (role === "user") messages.push({ role, text: textOf(content) });
    if (type === "function_call_output") messages.push({ role: "tool", callId: id, text: textOf(output) });
    if (role !== "assistant" && type !== "function_call") continue;
    const assistant: Message = last?.role === "assistant" ? last : { role: "assistant", text: "", calls: [] };
    if (assistant !== last) messages.push(assistant);
    if (type === "function_call") assistant.calls.push({ id, tool: name, input: JSON.parse(input) });
    else assistant.text += textOf(content);
  }
  return messages;
}

function whole({ model, thinking, text, calls, usage, atLimit }: Completion): {
  output: Item[];
  [field: string]: unknown;
} {
  const id = (prefix: string): string => `${prefix}_${crypto.randomUUID().replaceAll("-", "")}`;
  const input = usage.input + usage.cacheRead;
  return {
    id: id("resp"),
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: atLimit ? "incomplete" : "completed",
    incomplete_details: atLimit ? { reason: "max_output_tokens" } : null,
    output: [
      ...(thinking
        ? [
            {
              type: "reasoning",
              id: id("rs"),
              summary: [{ type: "summary_text", text: thinking }],
              encrypted_content: "scripted",
            },
          ]
        : []),
      ...(text
        ? [
            {
              type: "message",
              id: id("msg"),
              role: "assistant",
              status: "completed",
              content: [{ type: "output_text", text, annotations: [] }],
            },
          ]
        : []),
      ...calls.map((call) => ({
        type: "function_call",
        id: id("fc"),
        status: "completed",
        call_id: call.id || undefined,
        name: call.tool,
        arguments: JSON.stringify(call.input),
      })),
    ],
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + usage.output,
    },
  };
}

type Event = [type: string, fields: object];

function itemEvents(item: Item, output_index: number, chunkLength?: number): Event[] {
  const at = { output_index, item_id: item.id };
  const text = textOf(item.summary ?? item.content);
  const [empty, inner]: [object, Event[]] =
    item.type === "function_call"
      ? [
          { arguments: "" },
          [
            ["function_call_arguments.delta", { delta: item.arguments }],
            ["function_call_arguments.done", { arguments: item.arguments }],
          ],
        ]
      : item.type === "reasoning"
        ? [
            { summary: [] },
            [
              ["reasoning_summary_part.added", { summary_index: 0, part: { type: "summary_text", text: "" } }],
              ...splitIntoChunks(text, chunkLength).map(
                (delta): Event => ["reasoning_summary_text.delta", { summary_index: 0, delta }],
              ),
              ["reasoning_summary_part.done", { summary_index: 0, part: { type: "summary_text", text } }],
            ],
          ]
        : [
            { content: [] },
            [
              ["content_part.added", { content_index: 0, part: { type: "output_text", text: "", annotations: [] } }],
              ...splitIntoChunks(text, chunkLength).map(
                (delta): Event => ["output_text.delta", { content_index: 0, delta }],
              ),
              ["output_text.done", { content_index: 0, text }],
            ],
          ];
  return [
    ["output_item.added", { output_index, item: { ...item, ...empty } }],
    ...inner.map(([type, fields]): Event => [type, { ...at, ...fields }]),
    ["output_item.done", { output_index, item }],
  ];
}

export const openaiResponses: ScriptedApi = {
  name: "openai-responses",
  path: /\/responses$/,
  keyOf: (headers) => headers.authorization?.replace(/^Bearer /, ""),
  read({ body }) {
    const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.input as Item[]);
    const messages = readItems(items);
    const functions = (body.tools ?? []) as { name: string }[];
    checkFunctions(functions);
    checkCallIds(messages, 64);
    const foreign = items.find((item) => item.encrypted_content && item.encrypted_content !== "scripted");
    if (foreign) throw new Error(`The encrypted content for item ${foreign.id} could not be verified.`);
    return {
      system: [body.instructions, ...items.filter(isSystem).map(({ content }) => content)]
        .map(textOf)
        .join("\n")
        .trim(),
      tools: functions.map(({ name }) => name),
      messages,
    };
  },
  whole,
  events(completion) {
    const response = whole(completion);
    const events: Event[] = [
      ["created", { response: { ...response, status: "in_progress", output: [], usage: null } }],
      ...response.output.flatMap((item, index) => itemEvents(item, index, completion.chunkLength)),
      [completion.atLimit ? "incomplete" : "completed", { response }],
    ];
    return events.map(([name, fields], sequence_number) => {
      const type = `response.${name}`;
      return `event: ${type}\ndata: ${JSON.stringify({ type, sequence_number, ...fields })}\n\n`;
    });
  },
};
