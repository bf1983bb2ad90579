import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
let admin;
const WIRES = ["anthropic-messages", "openai-chat", "openai-responses", "google"];
const cut = (text) => ({ text, atLimit: true });

/** One answer for each request. Harnesses drop an empty step, so a script cannot count on the history. */
function inTurn(...answers) {
  return (request) => {
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    return typeof answer === "function" ? answer(request) : typeof answer === "string" ? { text: answer } : answer;
  };
}

beforeAll(async () => {
  world = await startWorld({
    config: ({ model }) => ({
      providers: Object.fromEntries(
        WIRES.map((wire) => [`on-${wire}`, { wire, baseUrl: model.url, apiKeyEnv: "MODEL_KEY" }]),
      ),
    }),
  });
  ({ admin } = world);
});
afterAll(() => world?.stop());

describe.concurrent.each(UNDER_TEST)("%s", (channel) => {
  const on = { channel, repo: "app" };

  test.each([
    ["no text", {}],
    ["only spaces", { text: " \n" }],
    ["only reasoning", { thinking: "Hm." }],
    ["only reasoning, up to the output limit", { thinking: "Hm.", atLimit: true }],
  ])("a last turn with %s is asked for its answer", async (_, empty) => {
    const { run } = await world.play(on, inTurn(bash("true", "Let me look."), empty, "Found it."));
    expect(run).toMatchObject({ status: "succeeded", reply: "Found it." });
  });

  test("a model that never answers fails the run, and an earlier step's text is not its reply", async () => {
    const { run, requests } = await world.play(on, inTurn(bash("true", "Let me look."), { thinking: "Hm." }));
    expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("gave no answer") });
    expect(run.reply).toBeFalsy();
    expect(requests).toHaveLength(4);
  });

  test.each(WIRES)("an answer that is cut at the output limit is returned whole, on %s", async (wire) => {
    const script = inTurn(cut("One, tw"), cut("o, "), cut("three,"), cut(" four,"), " five.");
    const { run, requests } = await world.play({ channel, model: `on-${wire}/m` }, script);
    expect(run).toMatchObject({ status: "succeeded", reply: "One, two, three, four, five." });
    expect(requests[1].messages.map(({ text }) => text)).toContain("One, tw");
  });

  test("an answer that never ends fails the run, which keeps what there is", async () => {
    let part = 0;
    const { run } = await world.play({ channel }, () => cut(`${++part};`));
    expect(run).toMatchObject({
      status: "failed",
      reply: "1;2;3;4;5;6;",
      error: expect.stringContaining("incomplete"),
    });
  });

  test("a write-up is asked for, and continued, in the same way", async () => {
    const held = heldStep(bash("true"));
    const { id } = await startScript(world, admin, on, inTurn(held.step, {}, cut("Got half"), "way."));
    await held.reached;
    await admin.call("runs.stop", { id });
    await waitForEvent(admin, id, "message", 2);
    held.open();
    expect(await admin.ended(id)).toMatchObject({ status: "stopped", reply: "Got halfway." });
  });
});

describe.concurrent("OpenCode's subagent", () => {
  async function resultOf(...answers) {
    const { text: prompt } = world.model.script(inTurn(...answers));
    const delegate = call("subagent", { agent: "general", description: "Look", prompt });
    const { run, requests } = await world.play({ channel: "opencode", repo: "app" }, delegate, "Thanks.");
    expect(run).toMatchObject({ status: "succeeded", reply: "Thanks." });
    return resultsIn(requests.at(-1))[0];
  }

  test("is asked for its answer, which its parent gets whole", async () => {
    expect(await resultOf(bash("true", "Looking."), {}, cut("It is "), "here.")).toContain("\nIt is here.\n");
  });

  test("fails its call if it never answers", async () => {
    expect(await resultOf(bash("true", "Looking."), {})).toContain("gave no answer");
  });
});

test("an answer is returned whole when the server is killed between its parts", async () => {
  const runs = await Promise.all(
    UNDER_TEST.map(async (channel) => {
      const held = heldStep("Never.");
      const run = await startScript(world, admin, { channel }, inTurn(cut("Before,"), held.step, " and after."));
      await Promise.all([held.reached, waitForEvent(admin, run.id, "text_cut")]);
      return run;
    }),
  );
  await world.server.stop("SIGKILL");
  await world.server.start();
  for (const { id, requests } of runs) {
    expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Before, and after." });
    expect(requests.at(-1).messages.map(({ text }) => text)).toContain("Before,");
    expect(userMessagesIn(requests.at(-1)).at(-1)).toContain("cut off");
  }
});
