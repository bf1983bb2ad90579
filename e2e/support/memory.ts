/** A client's token, used as the plugin uses it. */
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

/** A paired client that holds `coding` everywhere. */
export async function addClient(server, person, name, repo) {
  const { token } = await person.call("clients.add", { name });
  await person.call("grants.add", { client: name, profile: "coding" });
  return clientOf(server, token, repo);
}

/** Plays a script in one person's run. */
export async function playAs({ model }, person, { words = "", ...input }, ...steps) {
  const { text, requests } = model.script(...steps);
  return { run: await person.ask({ text: `${words} ${text}`, ...input }), requests };
}

/** Everything that the model was sent. */
export const sentIn = (requests) =>
  requests
    .flatMap(({ system, messages }) => [
      system,
      ...messages.map(({ text, calls }) => text + JSON.stringify(calls ?? "")),
    ])
    .join("\n");

/** Settings under which a busy machine cannot make ambient recall skip. */
export const PATIENT = { ambient: { timeoutMs: 120_000 } };
