import { playFrom } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

export const MODEL_KEY = "sk-test-4f9c2b7e8a1d";

/** Starts a scripted model. A tag in the request's text selects the script that it plays. */
export async function startModel() {
  const scripts = new Map();
  const titles = new Map();
  const title = (request) => titles.get(/script-\d+/.exec(request.messages[0].text)?.[0])?.(request) ?? { text: "" };
  const server = await startScriptedModel(
    (request) => {
      // After a compaction, OpenCode 1 sends the summary as the assistant's reply to a fixed first message.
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
    { key: MODEL_KEY, title },
  );
  return {
    ...server,
    /** Maps a script's `text` to the step that answers the call for its thread's title. */
    titles,
    /** Registers a script. Put the returned `text` in a request to play it. `requests` collects the model calls. */
    script(...steps) {
      const text = `script-${scripts.size}`;
      const requests = [];
      scripts.set(text, { steps, requests });
      return { text, requests };
    },
  };
}

/** Returns the text of each tool result in a model request. */
export const resultsIn = (request) => request.messages.filter(({ role }) => role === "tool").map(({ text }) => text);
