import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { avoidMidnight, busyStep, heldStep, ofType, startScript } from "#e2e/support/runs.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

let world;
let admin;
let local;
const NO_USAGE = { input: 0, output: 0 };
const warningsIn = (events) => events.filter(({ warning }) => warning).map(({ text }) => text);
const overloaded = { error: { status: 503, message: "Overloaded" } };

beforeAll(async () => {
  local = await startScriptedModel(({ messages }) => ({
    ...(messages.length < 5 ? bash(`echo ${messages.length}`) : { text: "Done." }),
    usage: { output: 10_000_000 },
  }));
  world = await startWorld({
    config: ({ model }) => {
      const keyed = { wire: "openai-chat", baseUrl: model.url, apiKeyEnv: "MODEL_KEY" };
      // With the usual window, the large counts in these tests would make OpenCode compact.
      const models = { m: { context: 100_000_000 } };
      const priced = (input, output) => ({ price: { input, output } });
      return {
        limits: { maxUsd: 1, daily: { maxUsd: 1.5 } },
        providers: {
          listed: { ...keyed, models: { cheap: priced(0, 1), dear: priced(0, 60), reader: priced(1000, 0) } },
          unlisted: { ...keyed, models },
          local: { wire: "openai-chat", baseUrl: local.url, models },
        },
        profiles: {
          steady: { model: "listed/cheap", fallbacks: ["listed/dear"] },
          risky: { model: "listed/cheap", fallbacks: ["unlisted/m"] },
        },
        agents: {
          steady: { extends: "coding", profile: "steady" },
          risky: { extends: "coding", profile: "risky" },
        },
        channels: Object.fromEntries(
          UNDER_TEST.map((name) => [name, { harness: { general: name, coding: name, steady: name, risky: name } }]),
        ),
      };
    },
  });
  ({ admin } = world);
});
afterAll(async () => {
  await world?.stop();
  local?.close();
});

let people = 0;
/** Each test spends the daily allowance of a person of its own. */
async function newPerson() {
  await avoidMidnight();
  return world.server.addUser(`spender-${people++}`);
}

async function play(input, ...steps) {
  const person = await newPerson();
  const { id, requests } = await startScript(world, person, { repo: "app", ...input }, ...steps);
  return { person, requests, run: await person.ended(id), events: await person.events(id) };
}

describe.concurrent.each(UNDER_TEST)("%s", (channel) => {
  test("an unknown model counts at its provider's highest price, for the run and for the day", async () => {
    const input = { channel, model: "listed/new" };
    const step = busyStep({ usage: { input: 0, output: 15_000 } });
    const { person, run, events } = await play(input, step);
    expect(run).toMatchObject({ status: "stopped", usage: { costUsd: null, costIsFloor: true } });
    expect(ofType(events, "tool_result")).toHaveLength(2);
    expect(ofType(events, "model_call")[0]).toMatchObject({ costUsd: null, estimate: { usd: 0.9 } });
    expect(warningsIn(events)).toEqual([expect.stringContaining("highest listed price")]);
    await expect(person.call("ask", { ...input, text: "More." })).rejects.toThrow("daily limit");
  });

  test("tokens are limited where a provider with a key lists no price", async () => {
    const { person, run, events } = await play(
      { channel, model: "unlisted/m" },
      busyStep({ usage: { input: 1, output: 160_000 } }),
    );
    expect(run).toMatchObject({ status: "stopped", usage: { costUsd: null } });
    expect(ofType(events, "tool_result")).toHaveLength(2);
    expect(warningsIn(events)).toEqual([expect.stringContaining("200,000 for each dollar")]);
    await expect(person.call("ask", { text: "More." })).rejects.toThrow("daily limit");
  });

  test("a provider with no key and no prices stays free", async () => {
    const { run, events } = await play({ channel, model: "local/m" });
    expect(run).toMatchObject({ status: "succeeded", usage: { output: 30_000_000 } });
    expect(warningsIn(events)).toEqual([]);
  });

  test("a provider that reports no usage is counted by the size of its calls", async () => {
    const { run, events } = await play({ channel, model: "listed/reader" }, busyStep({ usage: NO_USAGE }));
    expect(run).toMatchObject({ status: "stopped", reply: "Written up." });
    expect(ofType(events, "tool_result")).toHaveLength(1);
    expect(warningsIn(events)).toEqual([expect.stringContaining("did not report its usage")]);
  });

  test("a fallback with no price counts too", async () => {
    const step = busyStep({ usage: { input: 1, output: 250_000 } });
    const { run, events } = await play({ channel, agent: "risky" }, (request) =>
      request.model === "cheap" ? overloaded : step(request),
    );
    expect(run).toMatchObject({ status: "stopped", harness: channel });
    expect(ofType(events, "tool_result")).toHaveLength(1);
  });

  test("a call that a hard stop cuts before its answer begins is a floor, and counts for the day", async () => {
    const [person, held] = [await newPerson(), heldStep("Never.")];
    const { id } = await startScript(world, person, { channel, repo: "app", model: "listed/reader" }, held.step);
    await held.reached;
    await person.call("runs.stop", { id, mode: "hard" });
    expect((await person.ended(id)).usage).toMatchObject({ modelCalls: 1, costUsd: null, costIsFloor: true });
    await expect(person.call("ask", { text: "More." })).rejects.toThrow("daily limit");
  });

  test("a fallback's spend is booked to the fallback", async () => {
    const usage = { input: 0, output: 1000 };
    const { person, run } = await play({ channel, agent: "steady" }, { ...bash("true"), usage }, ({ model }) =>
      model === "cheap" ? overloaded : { text: "Done.", usage },
    );
    const csv = await (await person.request("/api/dashboard/costs")).text();
    expect(csv.split("\r\n").filter((line) => line.includes(run.id))).toEqual([
      expect.stringMatching(/"listed\/cheap",[\d.]+,0,1000,0,0,"0.001000"/),
      expect.stringMatching(/"listed\/dear",,0,1000,0,0,"0.060000"/),
    ]);
    expect(await (await admin.request("/metrics")).text()).toMatch(/cost_dollars\{model="listed\/dear"\} 0\.(06|12)/);
    const page = await (await person.request("/costs")).text();
    expect(page).toContain("listed/dear");
  });
});

test("a subagent's calls on an unknown model count for its run", async () => {
  const step = busyStep({ usage: { input: 1, output: 250_000 } });
  const child = world.model.script((request) =>
    request.body.tool_choice === "none" ? { text: "Cut." } : step(request),
  );
  const delegate = call("subagent", { agent: "general", description: "Look", prompt: child.text });
  const { run } = await play({ channel: "opencode", model: "unlisted/m" }, delegate, busyStep());
  expect(run.status).toBe("stopped");
  expect(child.requests).toHaveLength(2);
});

test("calls that a crash cuts are counted, as a floor and towards the limits", async () => {
  const runs = await Promise.all(
    UNDER_TEST.map(async (channel) => {
      const [person, held] = [await newPerson(), heldStep(bash("echo after"))];
      const input = { channel, repo: "app", model: "listed/reader" };
      const first = async (request) => ({ ...(await held.step(request)), usage: { input: 1 } });
      const run = await startScript(world, person, input, first, busyStep());
      await held.reached;
      return { ...run, held };
    }),
  );
  await world.server.stop("SIGKILL");
  for (const { held } of runs) held.open();
  await world.server.start();
  for (const { id, requests } of runs) {
    const run = await admin.ended(id);
    expect(run).toMatchObject({ status: "stopped", usage: { modelCalls: requests.length, costIsFloor: true } });
    expect((await admin.events(id, "model_call"))[0]).toMatchObject({ status: 499, costUsd: null, partial: true });
    expect(await admin.events(id, "tool_result")).toEqual([]);
  }
});
