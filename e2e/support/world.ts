import { createRepo } from "./files.ts";
import { MODEL_KEY, startModel } from "./model.ts";
import { opencode1 } from "./opencode1.ts";
import { Switchboard } from "./server.ts";

export const HARNESSES = ["pi", "opencode"];

/** True in the `opencode1` test project, which runs the conformance suite again on OpenCode 1. */
export const IS_OPENCODE1 = process.env.TEST_OPENCODE_VERSION === "1";

/** The harnesses that conformance tests run on in this test project. */
export const UNDER_TEST = IS_OPENCODE1 ? ["opencode"] : HARNESSES;

/** True in the `repeat` test project, which runs the tests of features again on OpenCode, GitHub and GitLab. */
export const IS_REPEAT = process.env.TEST_REPEAT === "1";

/** The harness that a feature's tests run on in this test project. CI has no time for both. */
export const FEATURE_HARNESSES = IS_REPEAT || IS_OPENCODE1 ? ["opencode"] : ["pi"];

/** The scripted model's id for each API format. */
export const MODELS = { "anthropic-messages": "messages/m", "openai-chat": "chat/m" };

/**
 * Starts what most tests need: a server, a scripted model for each API format, and a repo named `app`.
 * Each harness has a channel named after it, so `channel: "opencode"` runs on OpenCode.
 */
export async function startWorld({ config = {}, env = {}, files, root } = {}) {
  const model = await startModel();
  const repo = createRepo(files);
  const provider = (wire) => ({
    wire,
    baseUrl: model.url,
    apiKeyEnv: "MODEL_KEY",
    models: { m: { price: { input: 3, output: 15, cacheRead: 0.3 } } },
  });
  const channel = (harness) => ({
    harness: Object.fromEntries(["general", "coding", "explore", "review"].map((agent) => [agent, harness])),
  });
  const extra = typeof config === "function" ? config({ model, repo }) : config;
  const fullConfig = {
    defaults: { model: "messages/m" },
    ...extra,
    ...(IS_OPENCODE1 && { opencode: { version: 1, executable: opencode1(), ...extra.opencode } }),
    providers: { messages: provider("anthropic-messages"), chat: provider("openai-chat"), ...extra.providers },
    channels: { pi: channel("pi"), opencode: channel("opencode"), ...extra.channels },
    repos: { app: { url: repo }, ...extra.repos },
  };
  const server = await new Switchboard({ config: fullConfig, env: { MODEL_KEY, ...env }, root }).start();
  return {
    server,
    model,
    repo,
    config: fullConfig,
    admin: server.admin,
    /** Runs a script to its end. Returns the run, its events and the model requests. */
    async play(input, ...steps) {
      const { text, requests } = model.script(...steps);
      const run = await server.admin.ask({ text, ...input });
      return { run, requests, events: await server.admin.events(run.id) };
    },
    async stop() {
      await server.stop();
      model.close();
    },
  };
}
