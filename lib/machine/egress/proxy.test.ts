import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { request } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { startSite } from "#e2e/support/sites.ts";
import { checkEgress } from "./policy.ts";
import { forwardProxyRequest, handleConnect } from "./proxy.ts";

// No name is really looked up, and only this file's own servers are reached.
vi.mock("node:dns/promises", () => ({ lookup: vi.fn() }));
const NAMES = {
  "inside.test": ["127.0.0.1"],
  "outside.test": ["93.184.0.1"],
  "both.test": ["127.0.0.1", "93.184.0.1"],
};
beforeEach(() => {
  lookup.mockReset().mockImplementation(async (name) => NAMES[name].map((address) => ({ address, family: 4 })));
});

const servicesWith = (allow, variables = {}, publicRegistries = false) => ({
  env: { home: scratchFolder("data") },
  config: {
    current: {
      egress: { allow, registries: [], publicRegistries },
      variables: { PATH: "", HOME: "/nowhere", ...variables },
    },
  },
});
const verdict = (services, url, reach = {}) => checkEgress(services, reach, new URL(url));

const LARGE = 20_000_000;
const site = await startSite(({ url, headers }, response) =>
  response.end(url === "/large" ? Buffer.alloc(LARGE) : `${url} at ${headers.host}`),
);
site.server.on("connect", ({ url, headers }, socket) =>
  socket.end(`HTTP/1.1 200 OK\r\n\r\n${url} ${headers["proxy-authorization"]}`),
);
let services;
const proxy = await startSite((incoming, response) => forwardProxyRequest(services, {}, incoming, response));
proxy.server.on("connect", (incoming, socket, head) =>
  handleConnect(services, { onRefused() {} }, incoming, socket, head),
);
afterAll(() => [site, proxy].forEach(({ close }) => void close()));

const get = async (path, headers?) => text((await once(request(proxy.url, { path, headers }).end(), "response"))[0]);
async function connect(path) {
  const [{ statusCode }, socket, head] = await once(request(proxy.url, { method: "CONNECT", path }).end(), "connect");
  socket.unshift(head);
  return { statusCode, socket };
}

test("a name that is not listed is never looked up", async () => {
  expect(await verdict(servicesWith(["other.test"]), "https://outside.test")).toMatchObject({
    rule: "egress",
    host: "outside.test",
  });
  expect(lookup).not.toHaveBeenCalled();
});

test("a listed name reaches a private address only if that is listed too, or it is the host's registry", async () => {
  for (const allow of [["inside.test"], ["*.test"], ["*"], ["inside.test", "127.0.0.1:1"]])
    expect(await verdict(servicesWith(allow), "https://inside.test")).toMatchObject({ rule: "egress:private" });
  expect(await verdict(servicesWith([]), "https://inside.test", { anyPublic: true })).toMatchObject({
    rule: "egress:private",
  });
  expect(await verdict(servicesWith(["*"]), "https://both.test")).toMatchObject({
    addresses: [{ address: "93.184.0.1" }],
  });
  expect(await verdict(servicesWith(["inside.test", "127.0.0.0/8"]), "https://inside.test")).toHaveProperty(
    "addresses",
  );

  const withRegistry = servicesWith([], { npm_config_registry: "https://inside.test/" });
  expect(await verdict(withRegistry, "https://inside.test")).toHaveProperty("addresses");
  expect(await verdict(withRegistry, "https://inside.test:22")).toMatchObject({
    rule: "egress",
    host: "inside.test:22",
  });
});

test("the host's package managers are asked only about a host that no setting names, and their registries are trusted in setup too", async () => {
  const folder = scratchFolder("managers");
  writeFiles(folder, { go: '#!/bin/sh\n: >"$0.asked"; echo https://inside.test/\n' });
  chmodSync(`${folder}/go`, 0o755);
  const host = servicesWith(
    [],
    { PATH: `${folder}:/usr/bin:/bin`, npm_config_registry: "https://outside.test/" },
    true,
  );
  expect(await verdict(host, "https://outside.test")).toHaveProperty("addresses");
  expect(existsSync(`${folder}/go.asked`)).toBe(false);
  for (const anyPublic of [false, true])
    expect(await verdict(host, "https://inside.test", { anyPublic })).toHaveProperty("addresses");
});

test("a request goes to the address that was checked, under the name that was checked", async () => {
  services = servicesWith(["inside.test", site.host]);
  expect(await get(`http://inside.test:${site.port}/a?b`, { host: "other.test" })).toBe(
    `/a?b at inside.test:${site.port}`,
  );
  expect(lookup).toHaveBeenCalledOnce();
});

test("a tunnel carries a large response intact, and a refused or malformed tunnel gets its status", async () => {
  services = servicesWith(["inside.test", site.host]);
  const { socket } = await connect(`inside.test:${site.port}`);
  socket.write("GET /large HTTP/1.0\r\n\r\n");
  const answer = await buffer(socket);
  expect(answer.length - answer.indexOf("\r\n\r\n") - 4).toBe(LARGE);
  expect([(await connect("outside.test:443")).statusCode, (await connect("x:99999")).statusCode]).toEqual([403, 400]);
});

test("the host's own proxy carries requests and tunnels, with its login, even where only it can resolve names", async () => {
  const upstream = `http://me:p%40ss@${site.host}`;
  services = servicesWith(["*.test"], { http_proxy: upstream, https_proxy: upstream });
  const login = `Basic ${btoa("me:p@ss")}`;
  expect(await get("http://unknown.test/a")).toBe("http://unknown.test/a at unknown.test");
  expect(site.requests.at(-1).headers["proxy-authorization"]).toBe(login);
  expect(await text((await connect("unknown.test:443")).socket)).toBe(`unknown.test:443 ${login}`);
  expect(await verdict(services, "https://both.test")).toMatchObject({ rule: "egress:private" });
});
