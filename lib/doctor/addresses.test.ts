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

test("a public address that leads elsewhere fails", async () => {
  const proxy = createServer((_request, response) => response.writeHead(502).end()).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const found = await check("127.0.0.1", `http://127.0.0.1:${proxy.address().port}`, false);
  proxy.close();
  expect(found).toMatchObject({ ok: false, detail: expect.stringContaining("it answered 502") });
});
