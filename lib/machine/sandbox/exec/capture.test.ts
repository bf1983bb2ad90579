import { expect, test } from "vitest";
import { Capture } from "./capture.ts";

test.each(["\n", "\r"])("live output holds only whole lines that end in %j, so that no secret is split", (end) => {
  const capture = new Capture(100_000);
  capture.add(Buffer.from(`${`key sk-live-4f9c2b7e8a1d${end}`.repeat(1000)}key sk-live`));
  expect(new Set(String(capture.takeLastLines()).split(end))).toEqual(new Set(["key sk-live-4f9c2b7e8a1d"]));
});
