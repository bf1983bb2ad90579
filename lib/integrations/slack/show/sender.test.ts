import { expect, test } from "vitest";
import { Sender } from "./sender.ts";

test("an edit that fails is tried again, after the others", async () => {
  const tried = [];
  async function update({ channel }) {
    if (tried.push(channel) === 1) throw { data: { error: "external_channel_migrating" } };
  }
  const stopping = new AbortController();
  const sender = new Sender({ chat: { update } }, stopping.signal);
  await Promise.all(["C1", "C2"].map((channel) => sender.edit(channel, "1.0", { text: "Done" }, true)));
  stopping.abort();
  expect(tried).toEqual(["C1", "C2", "C1"]);
});
