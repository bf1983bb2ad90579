import { afterEach, expect, test, vi } from "vitest";
import { streamResponse } from "./streamed.ts";

afterEach(() => vi.useRealTimers());

test("a slow client stays connected while it reads, and is disconnected once it stops", async () => {
  vi.useFakeTimers();
  const reader = streamResponse("text/plain", (write) => {
    for (let count = 0; count < 30; count++) write("x".repeat(2 ** 20));
    return new Promise(() => {});
  }).body.getReader();
  for (let beat = 0; beat < 3; beat++) {
    expect((await reader.read()).value).toHaveLength(2 ** 20);
    vi.advanceTimersByTime(15_000);
  }
  vi.advanceTimersByTime(15_000);
  await expect(reader.read()).rejects.toThrow("not being read");
});
