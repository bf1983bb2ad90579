import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { checkAddress } from "./addresses.ts";

const check = (host, publicUrl, alone = true) =>
  checkAddress({
    env: { host, publicUrl },
    urls: { public: "http://127.0.0.1:3000", local: "http://127.0.0.1:3000" },
    alone,
  });

test.each([
  ["127.0.0.1", undefined, undefined],
  ["0.0.0.0", "https://bot.example.com", undefined],
  ["0.0.0.0", undefined, "Set PUBLIC_BASE_URL"],
  ["0.0.0.0", "http://bot.example.com", "TLS proxy"],
  ["127.0.0.1", "https://example.com/bot", "Set PUBLIC_BASE_URL to https://example.com."],
])("listening on %s, with links to %s", async (host, publicUrl, cure) => {
  expect(await check(host, publicUrl)).toMatchObject(
    cure ? { ok: false, cure: expect.stringContaining(cure) } : { ok: true },
  );
});

test.each([
  [502, "", false],
  [503, "No upstream", false],
  [503, '{"status":"unavailable"}', true],
])("a public address that answers %i with %j leads here: %s", async (status, body, ok) => {
  const proxy = createServer((_request, response) => response.writeHead(status).end(body)).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const found = await check("127.0.0.1", `http://127.0.0.1:${proxy.address().port}`, false);
  proxy.close();
  expect(found).toMatchObject(ok ? { ok } : { ok, detail: expect.stringContaining(`it answered ${status}`) });
});
