/** Returns a memory client that calls the server with a token, the way the OpenCode plugin does. */
export function clientOf(server, token, repo) {
  const call = async (operation, input) => (await server.as(token).call(`memory/${operation}`, { repo, input })).output;
  return {
    token,
    call,
    recall: (query, more) => call("memory_recall", { query, ...more }),
    start: (request = "") => call("turn", { request, isNew: true }),
    send: async (message) =>
      JSON.parse(await call("send_message", { idempotency_key: crypto.randomUUID(), ...message })),
  };
}

/** Pairs a new client and grants it the `coding` profile for every repo. */
export async function addClient(server, person, name, repo) {
  const { token } = await person.call("clients.add", { name });
  await person.call("grants.add", { client: name, profile: "coding" });
  return clientOf(server, token, repo);
}

/** Runs a script to its end as the given user. */
export async function playAs({ model }, person, { words = "", ...input }, ...steps) {
  const { text, requests } = model.script(...steps);
  return { run: await person.ask({ text: `${words} ${text}`, ...input }), requests };
}

/** Returns all the text that was sent to the model, as one string. */
export const allTextSent = (requests) =>
  requests
    .flatMap(({ system, messages }) => [
      system,
      ...messages.map(({ text, calls }) => text + JSON.stringify(calls ?? "")),
    ])
    .join("\n");

/** Memory settings with a long timeout, so that ambient recall is never skipped on a busy machine. */
export const LONG_RECALL_TIMEOUT = { ambient: { timeoutMs: 120_000 } };
