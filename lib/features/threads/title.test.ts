import { expect, onTestFinished, test } from "vitest";
import { promptOnce } from "#engine/models/prompt-once.ts";
import { findModel } from "#engine/models/providers.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";
import { parseTitle } from "./title.ts";

test.each([
  '"Fix the sum test."',
  "**Title:** Fix the sum test\n\nI chose this because…",
  "# Fix the  sum test",
  "<think>\nSix words.\n</think>\n\nFix the sum test",
])("a title is taken from the reply %j", (reply) => expect(parseTitle(reply)).toBe("Fix the sum test"));

test.each(["anthropic-messages", "openai-chat", "openai-responses", "google"])(
  "a side call on %s returns the reply without its thinking, and its cost",
  async (wire) => {
    const text = "A reply that is long enough to be streamed in more than one piece";
    const server = await startScriptedModel(() => ({ thinking: "Hm.", text, usage: { input: 1000, output: 100 } }));
    onTestFinished(server.close);
    const provider = { wire, baseUrl: server.url, models: { m: { price: { input: 1, output: 10 } } } };
    const config = { providers: { own: provider }, variables: {} };
    const reply = await promptOnce(config, findModel(config, "own/m"), "Hello");
    expect(reply).toMatchObject({ text, usage: { input: 1000, output: 100 }, costUsd: expect.closeTo(0.002, 8) });
  },
);
