import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

let world;
const price = { input: 3, output: 15, cacheRead: 0.3 };

beforeAll(async () => {
  world = await startWorld({
    config({ model }) {
      const on = (wire) => ({
        wire,
        baseUrl: model.url,
        apiKeyEnv: "MODEL_KEY",
        models: { m: { price, reasoning: true } },
      });
      const moved = { baseUrl: model.url, apiKeyEnv: "MODEL_KEY" };
      return {
        providers: {
          responses: on("openai-responses"),
          gemini: on("google"),
          google: moved,
          openai: moved,
          openrouter: moved,
          mistral: moved,
        },
        profiles: { steady: { model: "chat/busy", fallbacks: ["messages/m", "chat/down", "chat/m"] } },
        agents: { steady: { extends: "general", profile: "steady" } },
      };
    },
  });
});
afterAll(() => world?.stop());

describe.each(UNDER_TEST)("%s", (channel) => {
  test.each(["responses/m", "gemini/m"])("calls tools, thinks, is metered and follows up on %s", async (model) => {
    const usage = { input: 10, cacheRead: 2000, output: 50 };
    const { run, events, requests } = await world.play(
      { channel, model, repo: "app" },
      { ...bash("echo hi", "Running."), thinking: "Hm.", usage },
      { text: "Done.", usage },
    );
    expect(run).toMatchObject({
      status: "succeeded",
      reply: "Done.",
      usage: { input: 20, cacheRead: 4000, output: 100 },
    });
    expect(run.usage.costUsd).toBeCloseTo(2 * 0.00138, 8);
    expect(resultsIn(requests[1])).toEqual(["hi\n"]);
    expect(events.filter(({ type }) => type === "thinking")).toMatchObject([{ text: "Hm." }]);
    expect(events.filter(({ partial }) => partial)).toEqual([]);

    const next = await world.play({ thread: run.thread, model }, "Again.");
    expect(next.run.reply).toBe("Again.");
    expect(resultsIn(next.requests[0])).toEqual(["hi\n"]);
  });

  test.each([
    ["openai/gpt-6.2-sol", "xhigh", "xhigh", { reasoning: { effort: "xhigh" } }],
    [
      "google/gemini-4-argon",
      "max",
      "high",
      { generationConfig: { thinkingConfig: { thinkingLevel: expect.stringMatching(/^high$/i) } } },
    ],
    ["openrouter/moonshotai/kimi-k2.7-code", "low", "low", { reasoning: { effort: "low" } }],
  ])("effort reaches %s as the nearest level that it has", async (model, effort, recorded, body) => {
    const { run, requests } = await world.play({ channel, model, effort }, "Done.");
    expect(run).toMatchObject({ status: "succeeded", effort: recorded });
    expect(requests[0].body).toMatchObject(body);
    expect(requests[0].model).toBe(model.slice(model.indexOf("/") + 1));
  });

  test("Mistral is sent no field that it would refuse", async () => {
    const { run, requests } = await world.play({ channel, model: "mistral/mistral-medium-latest" }, "Done.");
    expect(run.status).toBe("succeeded");
    const known = ["model", "messages", "stream", "max_tokens", "tools", "tool_choice", "temperature", "top_p"];
    expect(known).toEqual(expect.arrayContaining(Object.keys(requests[0].body)));
  });

  test("Google's limit for the minute is waited out, though it speaks of billing", async () => {
    const error = { status: 429, message: "Quota exceeded. Check your billing.", headers: { "retry-after": "3" } };
    const answers = [{ error }];
    const { run, requests } = await world.play(
      { channel, model: "gemini/m" },
      () => answers.shift() ?? { text: "Through." },
    );
    expect(run).toMatchObject({ status: "succeeded", reply: "Through." });
    expect(requests[1].at - requests[0].at).toBeGreaterThan(2900);
  });

  test("a refusal ends the run in the provider's words, without its JSON", async () => {
    const { run } = await world.play({ channel, model: "messages/m" }, { error: { status: 400, message: "Not so." } });
    expect(run).toMatchObject({ status: "failed", error: expect.stringMatching(/^[^{]*Not so\.$/) });
  });

  test("a fallback on the same wire takes the call from a failing model, in sight", async () => {
    const answer = ({ model }) =>
      model === "m" ? { text: "Took it." } : { error: { status: 503, message: "Overloaded" } };
    const { run, events, requests } = await world.play({ channel, agent: "steady" }, answer);
    expect(run.reply).toBe("Took it.");
    expect(requests.map(({ model }) => model)).toEqual(["busy", "down", "m"]);
    expect(events.findLast(({ type }) => type === "note").text).toBe(
      "chat/busy answered 503, and its fallback chat/m took the call.",
    );
    expect(events.find(({ type }) => type === "model_call").model).toBe("chat/m");
  });
});
