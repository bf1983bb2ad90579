// Takes real models through a tool call, an image and a compaction on each harness. It spends money, so it is opt-in:
//   LIVE=all            the default model of every provider whose key is in the environment
//   LIVE=openai,xai/m   these providers or models
//   LIVE_CONFIG=file    takes `providers` from this config file
// Without LIVE it runs against the scripted model, so that the suite itself stays working.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { createRepo } from "#e2e/support/files.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { HARNESSES } from "#e2e/support/world.ts";
import { hasKey } from "#engine/models/keys.ts";
import { findModel, keySourceOf } from "#engine/models/providers.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";
import { PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";

const CODE = "plum-4817";
const GREEN_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAqgDzkmm5AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC";
/** A conversation is compacted once it is longer than the difference of these two. */
const CONTEXT = 66_000;
const RESERVED = 50_000;
const FILLER = Array.from({ length: 500 }, (_, n) => `Parcel ${n} arrived on time.`).join("\n");

/** Answers from the request alone, as a model would. */
function script({ messages, tools, body }) {
  const { role, text } = messages.at(-1);
  const code = JSON.stringify(messages).includes(CODE) ? CODE : "unknown";
  if (role === "tool") return { text: /image\/(png|jpeg)/.test(JSON.stringify(body)) ? "Green" : text };
  if (/What was the code/.test(text.slice(-200))) return { text: code };
  if (/summar/i.test(text) && (tools.length === 0 || !text.includes("## Objective\nKeep")))
    return { text: `## Objective\nKeep the code ${code}.\n\n## Work State\n- none\n\n## Next Move\n- go on` };
  if (text.includes("Parcel 0")) return { text: "OK" };
  return text.includes("picture.png") ? call("read", { path: "picture.png" }) : bash("cat code.txt");
}

async function target() {
  const { LIVE, LIVE_CONFIG } = process.env;
  if (!LIVE) {
    const model = await startScriptedModel(script);
    afterAll(model.close);
    return { wanted: "all", env: { ANTHROPIC_API_KEY: "sk-test" }, providers: { anthropic: { baseUrl: model.url } } };
  }
  // The server keeps its own data folder, database and port, and connects to no Slack or GitHub.
  const isOwn = (name) => /^(SWITCHBOARD_|SLACK_|GITHUB_|DATABASE_URL$|PORT$|NODE_ENV$)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOwn(name)));
  return { wanted: LIVE, env, providers: (LIVE_CONFIG && parse(readFileSync(LIVE_CONFIG, "utf8")).providers) || {} };
}

const { wanted, env, providers } = await target();
const settings = { providers, variables: env };
const withKey = [...PROVIDER_DEFAULTS.keys()].filter((name) => hasKey(settings, keySourceOf(settings, name)));
const models = (wanted === "all" ? withKey : wanted.split(",").map((name) => name.trim())).map((name) => {
  if (name.includes("/")) return name;
  if (!PROVIDER_DEFAULTS.has(name)) throw new Error(`${name} is not a built-in provider. Give LIVE=${name}/<model>.`);
  return `${name}/${PROVIDER_DEFAULTS.get(name).defaultModel}`;
});
if (models.length === 0) throw new Error("No provider's key is in the environment.");

let server;

beforeAll(async () => {
  for (const [, name, model] of models.map((id) => /^([^/]+)\/(.+)$/.exec(id))) {
    const listed = providers[name]?.models;
    providers[name] = { ...providers[name], models: { ...listed, [model]: { ...listed?.[model], context: CONTEXT } } };
  }
  const config = {
    providers,
    limits: { maxUsd: 1 },
    repos: { app: { url: createRepo({ "code.txt": `${CODE}\n`, "picture.png": Buffer.from(GREEN_PNG, "base64") }) } },
    channels: Object.fromEntries(HARNESSES.map((harness) => [harness, { harness: { explore: harness } }])),
    pi: { compaction: { reserveTokens: RESERVED, keepRecentTokens: 1500 } },
    opencode: { compaction: { buffer: RESERVED, keepTokens: 1500 } },
  };
  server = await new Switchboard({ config, env }).start();
});
afterAll(() => server?.stop());

describe.each(models.flatMap((model) => HARNESSES.map((harness) => [model, harness])))("%s on %s", (model, harness) => {
  async function ask(text, thread) {
    const run = await server.admin.ask({ agent: "explore", repo: "app", channel: harness, model, text, thread });
    expect(run.error ?? null).toBeNull();
    expect(run).toMatchObject({ status: "succeeded", harness });
    return run;
  }

  test("calls a tool, and remembers its result after a compaction", { timeout: 900_000 }, async () => {
    const { thread, reply } = await ask("Print code.txt, and tell me the code in it. I will ask for it again later.");
    expect(reply).toContain(CODE);
    let compactions = [];
    for (let turn = 0; turn < 8 && compactions.length === 0; turn++) {
      const { id } = await ask(`${FILLER}\n\nThat log needs no action. Reply with OK.`, thread);
      compactions = await server.admin.events(id, "compaction");
    }
    expect(compactions).not.toEqual([]);
    expect((await ask("What was the code?", thread)).reply).toContain(CODE);
  });

  test("sees an image", { timeout: 300_000 }, async ({ skip }) => {
    skip(!findModel({ providers, variables: env }, model).card.images, "The model takes no images.");
    const { reply } = await ask("Open picture.png with the read tool, and name its colour in one word.");
    expect(reply).toMatch(/green/i);
  });
});
