import { afterEach, expect, test, vi } from "vitest";
import { rateLimitOptions } from "./retry.ts";

afterEach(() => vi.unstubAllGlobals());

test("a 429 delays calls to the same method only", async () => {
  const sent = vi.fn(async () => new Response());
  sent.mockResolvedValueOnce(new Response(null, { status: 429, headers: { "retry-after": "3600" } }));
  vi.stubGlobal("fetch", sent);
  const stopping = new AbortController();
  const { fetch } = rateLimitOptions(stopping.signal);
  const first = fetch("users.info");
  await new Promise(setImmediate);
  const held = Promise.allSettled([first, fetch("users.info")]);
  await fetch("chat.update");
  stopping.abort();
  expect(await held).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
  expect(sent.mock.calls.map(([method]) => method)).toEqual(["users.info", "chat.update"]);
});
