import { expect, test } from "vitest";
import { hostPattern } from "#platform/config/blocks/egress.ts";
import { isListed, isPublic, targetOf } from "./hosts.ts";
import { upstreamFor } from "./upstream.ts";

test.each([
  ["docs.example.com", "https://DOCS.example.com.:8443", true],
  [" https://Docs.Example.com/ ", "http://docs.example.com", true],
  ["example.com", "https://docs.example.com", false],
  ["*.example.com", "https://a.b.example.com", true],
  ["*.example.com", "https://badexample.com", false],
  ["example.com:443", "https://example.com", true],
  ["example.com:80", "https://example.com", false],
  ["bücher.example", "https://xn--bcher-kva.example", true],
  ["10.0.0.0/8", "http://10.1.2.3", true],
  ["10.0.0.0/8", "http://[::ffff:10.1.2.3]", true],
  ["fd00::/8", "http://[fd00::80]", true],
  ["::1", "http://[0:0::1]:5", true],
  ["localhost:81", "http://127.0.0.1:81", true],
  ["*", "https://anything.example", true],
  ["*", "http://0x7f.1", false],
])("%s against %s: %s", (entry, url, listed) => {
  expect(isListed([hostPattern.parse(entry)], targetOf(new URL(url)))).toBe(listed);
});

test.each(["", "a b", "a.com,b.com", "a.com/docs", "me@a.com", "a.*.com", "a.com:99999", "10.0.0.0/33"])(
  "%j is no host",
  (entry) => {
    expect(hostPattern.safeParse(entry).success).toBe(false);
  },
);

test("only the open internet is public", () => {
  const v4 = [
    "0.0.0.0",
    "127.0.0.9",
    "10.0.0.1",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.0.1",
    "100.64.0.1",
    "224.0.0.1",
  ];
  const v6 = ["::", "::1", "::7f00:1", "::ffff:127.0.0.1", "fe80::1", "fd00::1", "64:ff9b::a00:1", "2002:a00:1::"];
  expect([...v4, ...v6].filter(isPublic)).toEqual([]);
  expect(["93.184.0.1", "2600::1"].every(isPublic)).toBe(true);
});

test("the host's proxy is used, but not for its no_proxy or the loopback", () => {
  const variables = { HTTPS_PROXY: "proxy.corp:8080", no_proxy: ".corp, 10.0.0.0/8,Site.example:8443" };
  const through = (url) => upstreamFor(variables, new URL(url))?.href;
  expect(through("https://site.example")).toBe("http://proxy.corp:8080/");
  expect(
    [
      "http://site.example",
      "https://a.corp",
      "https://10.0.0.1",
      "https://site.example:8443",
      "https://localhost",
    ].filter(through),
  ).toEqual([]);
});
