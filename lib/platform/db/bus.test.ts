import { expect, test, vi } from "vitest";
import { openBus, watch } from "./bus.ts";

/** Like PostgreSQL, this delivers each message to every node, the sender included. */
function network() {
  const nodes = [];
  const peers = {
    listen: async (onPayload, onGap) => void nodes.push({ onPayload, onGap }),
    send(text) {
      for (const { onPayload } of nodes) onPayload(text);
    },
  };
  return { peers, nodes };
}

test("a message reaches each node's subscribers once, until they unsubscribe", async () => {
  const driver = network();
  const [here, there] = [await openBus(driver), await openBus(driver)];
  const seen = [];
  here.subscribe("topic", (payload) => seen.push(`here ${payload}`));
  const unsubscribe = there.subscribe("topic", (payload) => seen.push(`there ${payload}`));
  here.publish("topic", 1);
  here.publish("other", 2);
  unsubscribe();
  here.publish("topic", 3);
  expect(seen).toEqual(["here 1", "there 1", "here 3"]);
});

test("watch does not miss a notification that comes during a check", async () => {
  const bus = await openBus({});
  const check = vi.fn(async () => "found").mockImplementationOnce(async () => bus.publish("topic"));
  expect(await watch(bus, "topic", check)).toBe("found");
});

test("watch checks again after a reconnect", async () => {
  const driver = network();
  const check = vi.fn(async () => "found").mockResolvedValueOnce(undefined);
  const found = watch(await openBus(driver), "topic", check);
  driver.nodes[0].onGap();
  expect(await found).toBe("found");
});

test("watch rejects when it is aborted, or when the check has a bug", async () => {
  const bus = await openBus({});
  const stop = new AbortController();
  const watching = watch(bus, "topic", async () => undefined, stop.signal);
  stop.abort(new Error("stopped"));
  await expect(watching).rejects.toThrow("stopped");
  await expect(watch(bus, "topic", () => Promise.reject(new Error("bug")))).rejects.toThrow("bug");
});
