import { expect, test } from "vitest";
import { proxyVariablesFor, upstreamFor } from "./upstream.ts";

const variables = { HTTPS_PROXY: "proxy.test:3128", NO_PROXY: ".corp.test" };

test.each([
  ["https://git.test/a.git", { https_proxy: "http://proxy.test:3128/", no_proxy: "" }],
  ["https://git.corp.test/a.git", { no_proxy: "*" }],
  ["https://127.0.0.1:8443/a.git", { no_proxy: "*" }],
  ["http://git.test/a.git", {}],
  ["ssh://git.test/a.git", {}],
])("git reaches %s as the server would", (url, expected) =>
  expect(proxyVariablesFor(variables, new URL(url))).toEqual(expected),
);

test("a proxy that is not an address is named, without its value", () =>
  expect(() => upstreamFor({ HTTPS_PROXY: "http://me:secret@" }, new URL("https://git.test"))).toThrow(
    /^HTTPS_PROXY must be an address such as http:\/\/proxy.example.com:3128.$/,
  ));
