import { playFrom } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

export const MODEL_KEY = "sk-test-4f9c2b7e8a1d";

/** A scripted model that plays a different script for each request. */
export async function startModel() {
  const scripts = new Map();
  const server = await startScriptedModel(
    (request) => {
      // OpenCode 1 gives a compaction's summary as the model's own answer, to the first message.
      const isSummary = (message) =>
        message === request.messages[1] && request.messages[0].text === "What did we do so far?";
      const tagIn = (message) =>
        (message.role === "user" || isSummary(message)) &&
        message.text.match(/script-\d+/g)?.findLast((tag) => scripts.has(tag));
      const from = request.messages.findLastIndex(tagIn);
      if (from === -1) return { text: "No script." };
      const { steps, requests } = scripts.get(tagIn(request.messages[from]));
      requests.push(request);
      return playFrom(request, from, steps);
    },
    { key: MODEL_KEY },
  );
  return {
    ...server,
    /** Put `text` in a request, and the model plays these steps from there. `requests` fills with what it was sent. */
    script(...steps) {
      const text = `script-${scripts.size}`;
      const requests = [];
      scripts.set(text, { steps, requests });
      return { text, requests };
    },
  };
}

/** The tool results in a model request, as the model read them. */
export const resultsIn = (request) => request.messages.filter(({ role }) => role === "tool").map(({ text }) => text);
