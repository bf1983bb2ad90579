import { type Completion, type Message, type ScriptedApi, splitIntoChunks, textOf } from "./types.ts";

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name: string; args?: Record<string, unknown> };
  functionResponse?: { id?: string; name: string; response: Record<string, unknown> };
}

const SIGNATURE = btoa("scripted-signature");

/** From Gemini 3 on, the first call of each step in the current turn must carry the signature that it came with. */
function checkSignatures(contents: { parts: Part[] }[]): void {
  const turn = contents.findLastIndex(
    ({ parts }) => parts.some((part) => part.text) && !parts.some((part) => part.functionCall),
  );
  for (const { parts } of contents.slice(turn + 1)) {
    const call = parts.find((part) => part.functionCall);
    if (!call || [SIGNATURE, "skip_thought_signature_validator"].includes(call.thoughtSignature ?? "")) continue;
    throw new Error(
      call.thoughtSignature
        ? "Corrupted thought signature."
        : "Function call is missing a thought_signature in functionCall parts.",
    );
  }
}

/** Call ids are optional in this API format, so results are paired with calls by their order. */
function readContents(contents: { role: string; parts: Part[] }[]): Message[] {
  let [called, answered] = [0, 0];
  return contents.flatMap(({ role, parts }): Message[] => {
    const text = textOf(parts.filter(({ thought }) => !thought));
    if (role === "model") {
      const calls = parts.flatMap(({ functionCall: call }) =>
        call ? { id: `call_${called++}`, tool: call.name, input: call.args ?? {} } : [],
      );
      return [{ role: "assistant", text, calls }];
    }
    const results = parts.flatMap(({ functionResponse: result }): Message[] => {
      const { output, error, content } = result?.response ?? {};
      return result ? [{ role: "tool", callId: `call_${answered++}`, text: textOf(output ?? error ?? content) }] : [];
    });
    return [...results, ...(text ? [{ role: "user" as const, text }] : [])];
  });
}

function chunk({ model, usage, atLimit }: Completion, parts: Part[], isLast: boolean): object {
  const prompt = usage.input + usage.cacheRead;
  const counts = {
    promptTokenCount: prompt,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
    totalTokenCount: prompt + usage.output,
  };
  return {
    candidates: [
      { index: 0, content: { role: "model", parts }, ...(isLast && { finishReason: atLimit ? "MAX_TOKENS" : "STOP" }) },
    ],
    modelVersion: model,
    ...(isLast && { usageMetadata: counts }),
  };
}

function partsOf({ thinking, text, calls, chunkLength }: Completion): Part[] {
  return [
    ...splitIntoChunks(thinking, chunkLength).map((piece) => ({ text: piece, thought: true })),
    ...splitIntoChunks(text, chunkLength).map((piece) => ({ text: piece })),
    ...calls.map(({ id, tool, input }, index) => ({
      functionCall: { id: id || undefined, name: tool, args: input },
      thoughtSignature: index === 0 ? SIGNATURE : undefined,
    })),
  ];
}

export const google: ScriptedApi = {
  name: "google",
  path: /\/models\/(?<model>[^:]+):(?<stream>streamG)?g?enerateContent/,
  keyOf: (headers) => headers["x-goog-api-key"]?.toString(),
  read({ model, body }) {
    if (/gemini-[3-9]/.test(model)) checkSignatures(body.contents as { parts: Part[] }[]);
    const tools = (body.tools ?? []) as { functionDeclarations?: { name: string }[] }[];
    return {
      system: textOf((body.systemInstruction as { parts?: Part[] } | undefined)?.parts),
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
      messages: readContents(body.contents as Parameters<typeof readContents>[0]),
    };
  },
  whole: (completion) => chunk(completion, partsOf(completion), true),
  events: (completion) =>
    [...partsOf(completion).map((part) => chunk(completion, [part], false)), chunk(completion, [], true)].map(
      (data) => `data: ${JSON.stringify(data)}\n\n`,
    ),
};
