// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Headers name their variables in this form.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AZURE_KEY, ENTRA_TOKEN, GOOGLE_TOKEN, ROLE, startClouds, WORKSPACE_ID } from "#e2e/support/clouds.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { FEATURE_HARNESSES, HARNESSES } from "#e2e/support/world.ts";
import { PROBE_TOOL } from "#engine/models/probe.ts";
import { call, playFrom } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

const ARN = "arn:aws:bedrock:us-west-2:123456789012:application-inference-profile/a1b2c3d4e5f6";
const MODELS = [
  "amazon-bedrock/eu.anthropic.claude-opus-5-5",
  `amazon-bedrock/${ARN}`,
  "amazon-bedrock/openai.gpt-6.2-sol",
  "amazon-bedrock/global.openai.gpt-6.2-sol",
  "google-vertex/gemini-4-argon",
  "google-vertex/claude-opus-5-5",
  "azure/production",
  "gateway/claude-opus-5-5",
  "gateway/smart",
  "gateway-chat/gpt-5.1",
];
const SECRETS = [ROLE.SecretAccessKey, ROLE.Token, GOOGLE_TOKEN, ENTRA_TOKEN, AZURE_KEY, WORKSPACE_ID];

let model;
let clouds;
let server;
let config;

function script(request) {
  if (request.model === "toolless") return { text: "Ready!" };
  if (request.tools.includes(PROBE_TOOL)) return call(PROBE_TOOL, { status: "ok" });
  if (request.messages[0].text.includes("Leak")) return { text: SECRETS.join(" ") };
  return playFrom(request, 0, [call("web_fetch", { url: "not an address" }), "Done."]);
}

beforeAll(async () => {
  model = await startScriptedModel(script);
  clouds = await startClouds(() => model.url);
  const gateway = (wire, variable = "WORKSPACE") => ({
    wire,
    baseUrl: `${clouds.url}/gateway/v1`,
    headers: { "Anthropic-Workspace-Id": `\${${variable}}` },
    models: { smart: { like: "anthropic/claude-opus-5-5" } },
  });
  config = {
    defaults: { model: "gateway/smart" },
    channels: Object.fromEntries(HARNESSES.map((harness) => [harness, { harness: { general: harness } }])),
    providers: {
      "amazon-bedrock": { auth: "aws", models: { [ARN]: { like: "anthropic/claude-opus-5-5" } } },
      "google-vertex": { auth: "google", baseUrl: `${clouds.url}/vertex/v1/projects/acme/locations/global` },
      azure: { auth: "azure", models: { production: { like: "openai/gpt-6.2-sol" } } },
      gateway: gateway("anthropic-messages"),
      "gateway-chat": gateway("openai-chat"),
      wrong: gateway("anthropic-messages", "OTHER_WORKSPACE"),
      unset: gateway("anthropic-messages", "NO_WORKSPACE"),
    },
  };
  const env = {
    ...clouds.env,
    AZURE_OPENAI_API_KEY: AZURE_KEY,
    WORKSPACE: WORKSPACE_ID,
    OTHER_WORKSPACE: "wrkspc_02gone",
  };
  server = await new Switchboard({ config, env }).start();
});
afterAll(async () => {
  await server?.stop();
  clouds?.close();
  model?.close();
});

const problemOf = async (id) => (await server.admin.call("providers.test", { model: id })).models[0].problem;

describe.each(FEATURE_HARNESSES)("%s", (channel) => {
  test.each(MODELS)("calls a tool on %s, at the catalog's price", async (id) => {
    const run = await server.admin.ask({ channel, model: id, text: "Go" });
    expect(run).toMatchObject({ status: "succeeded", reply: "Done.", harness: channel, usage: { modelCalls: 2 } });
    expect(run.usage.costUsd).toBeGreaterThan(0);
  });
});

test("tokens from the clouds and values in headers are masked", async () => {
  const { reply } = await server.admin.ask({ text: "Leak" });
  expect(reply).toBe(SECRETS.map(() => "[secret]").join(" "));
});

test.each([...MODELS, "amazon-bedrock/openai.gpt-oss-120b", "google-vertex"])(
  "providers test passes %s",
  async (id) => {
    expect(await problemOf(id)).toBeNull();
  },
);

test("providers test names the cause of a failure, and shows no secret", async () => {
  expect(await problemOf("wrong")).toMatch(/400.*there is no workspace \[secret\]$/);
  expect(await problemOf("unset")).toMatch(/^NO_WORKSPACE is not set, and the Anthropic-Workspace-Id header needs it/);
  expect(await problemOf("gateway/toolless")).toContain("did not call the tool");
  await expect(server.admin.ask({ model: "unset/smart", text: "Go" })).rejects.toThrow("NO_WORKSPACE is not set");
  const member = await server.addUser("member");
  await expect(member.call("providers.test")).rejects.toMatchObject({ status: 403 });
});

test("doctor calls a model before it says that the model is ready", async () => {
  const checks = async () => (await server.admin.call("doctor")).checks.filter(({ name }) => name.startsWith("model"));
  expect(await checks()).toMatchObject([{ name: "model gateway/smart", ok: true }]);
  server.writeConfig({ ...config, defaults: { model: "wrong/smart" } });
  await server.admin.call("config.reload");
  expect(await checks()).toMatchObject([{ ok: false, cure: expect.stringContaining("there is no workspace") }]);
});

test("Azure takes a key, and a cloud sign-in that fails ends the run with the cause", async () => {
  writeFileSync(join(server.folder, ".env.local"), "GOOGLE_APPLICATION_CREDENTIALS=missing.json\n");
  server.writeConfig({ ...config, providers: { ...config.providers, azure: {} } });
  await server.admin.call("config.reload");
  expect(await problemOf("azure")).toBeNull();
  expect(await problemOf("google-vertex")).toMatch(/Google Cloud identity.*no such file/);
  expect(await server.admin.ask({ model: "google-vertex/gemini-4-argon", text: "Go" })).toMatchObject({
    status: "failed",
    error: expect.stringContaining("Google Cloud identity"),
  });
});
