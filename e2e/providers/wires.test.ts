import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { STDIO_SERVER } from "#e2e/support/mcp-servers.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
const price = { input: 3, output: 15, cacheRead: 0.3 };

const OPUS = "anthropic/claude-opus-5-5";

/** Returns the folder of a plugin whose tools have `anyOf` at the top level of their schemas. */
function pluginWithAnyOf() {
  const anyOf = ["id", "url"].map((name) => ({ properties: { [name]: { type: "string" } }, required: [name] }));
  const folder = scratchFolder("plugin");
  writeFiles(folder, {
    ".claude-plugin/plugin.json": '{ "name": "either" }',
    ".mcp.json": JSON.stringify({ probe: { command: "node", args: ["/opt/plugins/either/probe.mjs"] } }),
    "probe.mjs": STDIO_SERVER.replace('{ type: "object" }', JSON.stringify({ type: "object", anyOf })),
  });
  return folder;
}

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
          anthropic: moved,
          google: moved,
          openai: moved,
          openrouter: moved,
          mistral: moved,
        },
        profiles: {
          steady: { model: "chat/busy", fallbacks: ["messages/m", "chat/down", "chat/m"] },
          older: { model: OPUS, fallbacks: ["anthropic/claude-haiku-4-5"] },
        },
        agents: { steady: { extends: "general", profile: "steady" }, older: { extends: "coding", profile: "older" } },
        plugins: [{ path: pluginWithAnyOf(), agents: ["explore"] }],
        pi: { compaction: { keepRecentTokens: 1500 } },
        opencode: { compaction: { keepTokens: 1500 } },
      };
    },
  });
});
afterAll(() => world?.stop());

describe.each(FEATURE_HARNESSES)("%s", (channel) => {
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
    // The tools are in the request's own field, which is where the proxy looks for them.
    expect(requests[0].tools).not.toEqual([]);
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

describe.concurrent.each(FEATURE_HARNESSES)("%s, with providers as strict and as sloppy as real ones", (channel) => {
  const on = { channel, repo: "app" };
  const echo = (word, id) => ({ tool: "bash", input: { command: `echo ${word}` }, id });

  // Claude is asked to drop its stale thinking. Under another name, it refuses once and is then sent none.
  test.each([OPUS, "messages/m", "chat/m"])(
    "%s thinks on through a full window, however it is worded",
    async (model) => {
      const long = (mark) => ({ ...bash(`echo ${mark}-$(seq -s '' 1000 2000)`), thinking: `Step ${mark}.` });
      const full = { error: { status: 500, message: "Context size has been exceeded." } };
      const answers = [long(1), long(2), long(3), { ...bash("true"), thinking: "Nearly." }, full];
      const script = world.model.script(({ tools, messages }) => {
        const { text } = messages.at(-1);
        const isSummary = /summar/i.test(text) && (tools.length === 0 || !text.includes("THE-SUMMARY"));
        if (isSummary) return { text: `## Objective\nTHE-SUMMARY\n\n## Next Move\n- ${script.text}` };
        return answers.shift() ?? { text: "Finished.", thinking: "Done now." };
      });
      const run = await world.admin.ask({ ...on, model, text: script.text });
      expect(run).toMatchObject({ status: "succeeded", reply: "Finished." });
      expect(await world.admin.events(run.id, "compaction")).toHaveLength(1);
      expect(await world.admin.events(run.id, "retry")).toEqual([]);
      expect((await world.admin.events(run.id, "thinking"))[0].text).toBe("Step 1.");

      const next = await world.play({ thread: run.thread }, "Again.");
      expect(next.run).toMatchObject({ status: "succeeded", reply: "Again." });
      if (model === OPUS) expect(next.requests[0].body.thinking).toHaveProperty("block_binding");
    },
  );

  test("an older Claude takes over from one whose stream opens with an overload", async () => {
    const overloaded = { error: { status: 529, message: "Overloaded", afterEvents: 0 } };
    const { run, events } = await world.play(
      { ...on, agent: "older", effort: "xhigh" },
      { ...bash("true"), thinking: "Hm." },
      ({ model }) => (model.includes("opus") ? overloaded : { text: "Took it." }),
    );
    expect(run).toMatchObject({ status: "succeeded", reply: "Took it." });
    expect(events.findLast(({ type }) => type === "model_call").model).toBe("anthropic/claude-haiku-4-5");
  });

  test.each(["chat/m", "messages/m", "responses/m", "gemini/m"])(
    "calls with no id or one id all run, on %s",
    async (model) => {
      const calls = [echo("a", ""), echo("b", ""), echo("c", "same"), echo("d", "same")];
      const { run, requests } = await world.play({ ...on, model }, { calls }, "Done.");
      expect(run).toMatchObject({ status: "succeeded", reply: "Done." });
      expect(requests.map(resultsIn)).toEqual([[], ["a\n", "b\n", "c\n", "d\n"]]);
    },
  );

  test("a thread's history is valid for each provider that it moves to", async () => {
    const ids = ["call_0", "call_0", "functions.bash:0", `long-${"x".repeat(70)}`];
    const steps = ids.map((id, index) => ({ thinking: "Hm.", calls: [echo(index, id)] }));
    const { run } = await world.play({ ...on, model: "chat/m" }, ...steps, "Done.");
    expect(run.status).toBe("succeeded");
    for (const model of [OPUS, "mistral/mistral-medium-latest", "openai/gpt-6.2-sol", "google/gemini-4-argon", OPUS]) {
      const next = await world.play({ thread: run.thread, model }, { ...bash("true"), thinking: "Hm." }, "Again.");
      expect(next.run, model).toMatchObject({ status: "succeeded", reply: "Again." });
      expect(resultsIn(next.requests[0]).slice(0, 4)).toEqual(["0\n", "1\n", "2\n", "3\n"]);
    }
  });

  test("an MCP tool with anyOf at the top of its schema is offered with its arguments, and runs", async () => {
    const step = call("mcp__probe__where", { url: "a" });
    const { run, events, requests } = await world.play({ ...on, agent: "explore", model: OPUS }, step, "Done.");
    expect(run.status).toBe("succeeded");
    const offered = requests[0].body.tools.find(({ name }) => name === "mcp__probe__where");
    expect(Object.keys(offered.input_schema.properties)).toEqual(["id", "url"]);
    expect(events.find(({ type }) => type === "tool_result").isError).toBeFalsy();
  });
});
