import { expect, onTestFinished, test, vi } from "vitest";
import { Drafts, followDrafts } from "#platform/record/drafts.ts";
import { openBus, watch } from "./bus.ts";

/** Like PostgreSQL, this delivers a message for every node to its sender too. Each `join()` is one node's driver. */
function network() {
  const nodes = [];
  function join() {
    const node = { heard: [], isUp: true, hasLoss: false };
    const peers = {
      listen: async (name, onPayload, onGap) => void nodes.push(Object.assign(node, { name, onPayload, onGap })),
      send(text, to) {
        node.hasLoss ||= !node.isUp;
        for (const other of nodes.filter(({ name, isUp }) => node.isUp && isUp && name === (to ?? name))) {
          other.heard.push(text);
          other.onPayload(text);
        }
      },
      takeLoss() {
        const { hasLoss } = node;
        node.hasLoss = false;
        return hasLoss;
      },
    };
    return { peers };
  }
  return { join, nodes };
}

test("a message reaches each node's subscribers once, until they unsubscribe", async () => {
  const { join } = network();
  const [here, there] = [await openBus(join()), await openBus(join())];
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
  const found = watch(await openBus(driver.join()), "topic", check);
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

/** Returns two nodes that have been up for a while, and a check that a watcher on the second one has made once. */
async function watchedPair() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { join, nodes } = network();
  await openBus(join());
  const bus = await openBus(join());
  await vi.advanceTimersByTimeAsync(60_000);
  const check = vi.fn(async () => undefined);
  watch(bus, "topic", check);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(check).toHaveBeenCalledTimes(1);
  return { nodes, check };
}

test.each([
  ["dies", { isUp: false }],
  ["loses a message", { hasLoss: true }],
])("a watcher never polls, but checks once when another node %s", async (_what, fault) => {
  const { nodes, check } = await watchedPair();
  Object.assign(nodes[0], fault);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(check).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(check).toHaveBeenCalledTimes(2);
});

test("a watcher keeps checking while its own node hears nothing", async () => {
  const { nodes, check } = await watchedPair();
  nodes[1].isUp = false;
  await vi.advanceTimersByTimeAsync(60_000);
  expect(check.mock.calls.length).toBeGreaterThan(5);
});

test("streamed text goes only to the nodes that have a reader, for as long as it reads", async () => {
  const { join, nodes } = network();
  const [owner, watching] = [await openBus(join()), await openBus(join()), await openBus(join())];
  const nodesThatHeard = (text) => nodes.map(({ heard }) => heard.some((message) => message.includes(text)));
  const [early, late, local] = [[], [], []];
  const readers = [followDrafts(watching, "run", ({ text }) => early.push(text))];
  const drafts = new Drafts(owner, "run");
  function stream(text) {
    drafts.addText({ step: "step", kind: "text", text });
    drafts.endText({ step: "step", kind: "text" });
  }

  stream("One.");
  readers.push(followDrafts(watching, "run", ({ text }) => late.push(text)));
  followDrafts(owner, "run", ({ text }) => local.push(text));
  nodes[1].onGap();
  stream("Two.");
  for (const reader of readers) reader.stop();
  stream("Three.");

  expect([early, late, local].map((texts) => texts.join(""))).toEqual(["One.Two.", "One.Two.", "One.Two.Three."]);
  expect(nodesThatHeard("Two.")).toEqual([false, true, false]);
  expect(nodesThatHeard("Three.")).toEqual([false, false, false]);
});
