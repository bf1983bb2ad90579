import { expect, onTestFinished, test } from "vitest";
import { startExa, startSearxng } from "#e2e/support/search.ts";
import { searchWith } from "./providers.ts";

const search = (settings, query, exaKey) =>
  searchWith(settings, { query, exaKey, signal: AbortSignal.timeout(30_000) });

test("SearXNG's results are listed, and each of its failures is named", async () => {
  const formats = ["html"];
  const site = await startSearxng(formats);
  onTestFinished(site.close);
  const settings = { provider: "searxng", url: `${site.url}/searx` };
  await expect(search(settings, "sums")).rejects.toThrow("add json to search.formats");

  formats.push("json");
  for (const path of ["/searx", "/searx/", "/searx/search"]) {
    const results = (await search({ ...settings, url: site.url + path }, "a & b=ü")).split("\n\n");
    expect([results.length, results[0]]).toEqual([8, "a & b=ü\nhttps://docs.test/0\nText"]);
  }
  expect(await search(settings, "nothing")).toBe("");
  await expect(search(settings, "blocked")).rejects.toThrow("google: CAPTCHA");
  await expect(search(settings, "!!g sums")).rejects.toThrow("302");
  expect(site.requests.map(({ url }) => url)).not.toContain("/elsewhere");
});

test("Exa gets the key, and its errors are not passed off as results", async () => {
  const exa = await startExa("key");
  onTestFinished(exa.close);
  const settings = { provider: "exa", url: `${exa.url}/mcp` };
  expect(await search(settings, "sums", "key")).toContain("URL: https://docs.test/sums");
  await expect(search(settings, "break", "key")).rejects.toThrow("Search error");
  await expect(search(settings, "sums")).rejects.toThrow("rate limit");
});
