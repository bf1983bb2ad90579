// What the upgrade test and the script that makes its fixtures must agree on.
import { join } from "node:path";

export const VERSION = "0.1.0";
export const DATABASES = ["embedded", "postgres"];

/** In the fixtures, this stands where the release wrote the absolute path of a mirror. */
export const MIRROR_MARK = "{mirror}";

export const fixture = (name) => join(import.meta.dirname, VERSION, name);

/** The release's config, which later versions must accept too. Each harness has a channel of its own name. */
export const configFor = (model, repo) => ({
  defaults: { model: "messages/m" },
  providers: {
    messages: {
      wire: "anthropic-messages",
      baseUrl: model.url,
      apiKeyEnv: "MODEL_KEY",
      models: { m: { price: { input: 3, output: 15 } } },
    },
  },
  channels: { pi: { harness: { coding: "pi" } }, opencode: { harness: { coding: "opencode" } } },
  repos: { app: { url: repo } },
});

const pick = (rows, ...keys) => rows.map((row) => Object.fromEntries(keys.map((key) => [key, row[key]])));

/** What a server says that it has stored, less what depends on its address or on the time. */
export async function readStored(admin, member, runIds) {
  const runs = await Promise.all(runIds.map((id) => member.call("runs.get", { id })));
  const { tokens } = await member.call("tokens.list");
  const lasting = tokens.filter(({ expiresAt }) => expiresAt === null);
  return {
    users: (await admin.call("users.list")).users,
    tokens: pick(lasting, "id", "createdAt"),
    settings: await member.call("config.show", { channel: "pi" }),
    memories: (await member.call("memory.list")).memories,
    schedules: pick((await member.call("schedules.list")).schedules, "id", "cron", "timezone", "text", "agent"),
    runs: runs.map(({ url: _, ...run }) => run),
    events: await Promise.all(runIds.map((id) => member.events(id))),
  };
}
