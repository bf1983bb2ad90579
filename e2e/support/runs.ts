import { readdirSync, readFileSync } from "node:fs";
import { until } from "./server.ts";

export const ofType = (events, type) => events.filter((event) => event.type === type);

/** Returns the text of each user message in a model request, whether a person or Switchboard wrote it. */
export const userMessagesIn = (request) =>
  request.messages.filter(({ role }) => role === "user").map(({ text }) => text);

/** Waits until a run has this many events of a type, and returns the last of them. */
export const waitForEvent = (api, id, type, count = 1) => until(async () => (await api.events(id, type))[count - 1]);

/** Returns a script step that responds only after `open` is called. `reached` resolves to its first request. */
export function heldStep(response) {
  const [arrival, opening] = [Promise.withResolvers(), Promise.withResolvers()];
  async function step(request) {
    arrival.resolve(request);
    await opening.promise;
    return typeof response === "string" ? { text: response } : response;
  }
  return { step, reached: arrival.promise, open: opening.resolve };
}

/** Returns a script step that keeps running new commands until the model is told that tools are off. */
export const busyStep =
  (extra = {}) =>
  (request) =>
    userMessagesIn(request).some((text) => text.includes("Tools are off"))
      ? { text: "Written up." }
      : { calls: [{ tool: "bash", input: { command: `echo ${request.messages.length}` } }], ...extra };

/** Returns the id of a process that has this text in its command line. */
export const pidOf = (text, { exactly } = {}) =>
  readdirSync("/proc")
    .map(Number)
    .filter(Boolean)
    .find((pid) => {
      try {
        const line = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        return exactly ? line === text : line.includes(text);
      } catch {
        return false;
      }
    });

export const isRunning = (...args) => pidOf(...args) !== undefined;

/** Waits until after midnight UTC if it is close, so that daily limits do not reset during a test. */
export async function avoidMidnight() {
  const left = 86_400_000 - (Date.now() % 86_400_000);
  if (left < 45_000) await new Promise((resolve) => setTimeout(resolve, left + 100));
}

/** Returns a long `sleep` command that is unique, so that a test can find its process. */
export const uniqueSleep = () => `sleep 200.${String(Math.random()).slice(2, 12)}`;

/** Starts a script without waiting for it to end. Returns the run, with `requests` collecting the model calls. */
export async function startScript({ model }, api, input, ...steps) {
  const { text, requests } = model.script(...steps);
  return { ...(await api.call("ask", { text, ...input })), requests };
}
