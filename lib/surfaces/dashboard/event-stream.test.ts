import { expect, test } from "vitest";
import { eventStream } from "./event-stream.ts";

test("each user has their own stream limit, and ended streams do not count towards it", async () => {
  const over = Promise.withResolvers();
  const open = (person) => eventStream(new Request("about:blank"), person, () => over.promise);
  const streams = Array.from({ length: 500 }, () => open("ada"));
  expect(() => open("ada")).toThrow("500 streams open");
  streams.push(open("bob"));
  over.resolve();
  await Promise.all(streams.map((stream) => stream.text()));
  expect(await open("ada").text()).toContain("retry");
});
