import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { scratchFolder } from "#e2e/support/files.ts";
import { startSite } from "#e2e/support/sites.ts";
import { createAuthority, issueCertificate, sandboxAuthority } from "../authority.ts";
import { forwardProxyRequest, handleConnect } from "../proxy.ts";
import { sendFailure } from "../relay.ts";

// No name is really looked up, and only this file's own servers are reached.
vi.mock("node:dns/promises", () => ({
  lookup: async (address) => (address === "127.0.0.1" ? [{ address, family: 4 }] : Promise.reject(new Error(address))),
}));

const home = scratchFolder("registry");
const file = (name, content) => {
  writeFileSync(join(home, name), content);
  return join(home, name);
};
const env = { home };
const realAuthority = await createAuthority();
const realCa = file("real.pem", realAuthority.cert);
const sandboxCa = file("sandbox.pem", (await sandboxAuthority(env)).cert);
const LARGE = 5_000_000;
const source = file("source", Buffer.alloc(LARGE));

const answer = ({ url, headers }, response) =>
  response.end(url === "/large" ? "x".repeat(LARGE) : `${url} at ${headers.host}`);
const secureSite = async (authority, host) => startSite(answer, await issueCertificate(authority, host));
const plain = await startSite(answer);
const secure = await secureSite(realAuthority, "127.0.0.1");

let services, refusals;
const access = { onRefused: (refusal) => refusals.push(refusal) };
const proxy = await startSite((request, response) =>
  forwardProxyRequest(services, access, request, response).catch((error) => sendFailure(response, error)),
);
proxy.server.on("connect", (request, socket, head) => handleConnect(services, access, request, socket, head));
afterAll(() => [plain, secure, proxy].forEach(({ close }) => void close()));

function useRegistry(url, { allow = [], ...more } = {}) {
  const variables = { PATH: "", HOME: "/nowhere", npm_config_registry: url, npm_config_cafile: realCa, ...more };
  services = { env, config: { current: { egress: { allow, registries: [], publicRegistries: false }, variables } } };
}
beforeEach(() => {
  refusals = [];
  for (const { requests } of [plain, secure]) requests.length = 0;
});

async function curl(...args) {
  const options = { env: { PATH: process.env.PATH }, maxBuffer: 2 * LARGE };
  const common = ["-sS", "--proxy", proxy.url, "--cacert", sandboxCa];
  return (await promisify(execFile)("curl", [...common, ...args], options)).stdout;
}

describe.each([
  ["plain HTTP", plain, []],
  ["plain HTTP in a tunnel", plain, ["--proxytunnel"]],
  ["HTTP/1.1 over TLS", secure, ["--http1.1"]],
  ["HTTP/2 over TLS", secure, ["--http2"]],
])("a registry, by %s", (_name, site, flags) => {
  beforeEach(() => useRegistry(site.url));

  test("can be read", async () => {
    expect(await curl(...flags, `${site.url}/@a%2fb?c`)).toBe(`/@a%2fb?c at ${site.host}`);
    expect(await curl(...flags, "--head", `${site.url}/a`)).toMatch(/HTTP\/\S+ 200[^\n]*\ndate/i);
    expect(await curl(...flags, `${site.url}/large`)).toHaveLength(LARGE);
    expect(site.requests.map(({ method }) => method)).toEqual(["GET", "HEAD", "GET"]);
    expect(refusals).toEqual([]);
  });

  test.each([
    ["a PUT request", ["-X", "PUT", "--data-binary", `@${source}`]],
    ["a POST request", ["-d", "a"]],
    ["a DELETE request", ["-X", "DELETE"]],
    ["a GET request with a body", ["-X", "GET", "-d", "a"]],
    ["a GET request with a body", ["-X", "GET", "-d", "a", "-H", "Transfer-Encoding: chunked"]],
    ["a GET request with a method override", ["-H", "X-HTTP-Method-Override: PUT"]],
    ["a GET request with a method override", ["--get", "-d", "_method=PUT"]],
  ])("is never sent %s (%#)", async (what, request) => {
    const output = await curl(...flags, ...request, "-w", "%{http_code}", `${site.url}/a`);
    expect(refusals).toEqual([{ rule: "egress:read-only", reason: expect.stringContaining(`refused ${what},`) }]);
    expect(output).toBe(`${refusals[0].reason}\n403`);
    expect(site.requests).toEqual([]);
  });

  test("gets no other host's name, and no upgrade", async () => {
    const upgrade = flags.includes("--http2") ? [] : ["Connection: Upgrade", "Upgrade: websocket"];
    const headers = ["Host: other.test", "X-Forwarded-Host: other.test", ...upgrade].flatMap((line) => ["-H", line]);
    expect(await curl(...flags, ...headers, `${site.url}//other.test/a`)).toBe(`//other.test/a at ${site.host}`);
    expect(Object.keys(site.requests[0].headers).sort()).toEqual(["accept", "connection", "host", "user-agent"]);
  });

  test("stays read-only when it is an allowed host too", async () => {
    useRegistry(site.url, { allow: ["*", site.host] });
    expect(await curl(...flags, "-d", "a", site.url)).toContain("read-only");
    expect(site.requests).toEqual([]);
  });
});

test("each request in a tunnel is checked, also when it arrives with the CONNECT", async () => {
  useRegistry(plain.url);
  const socket = connect(proxy.port, "127.0.0.1");
  const requests = [`CONNECT ${plain.host}`, "GET /a", "PUT /b", `GET ${secure.url}/c`];
  socket.write(
    `${requests.map((line) => `${line} HTTP/1.1\r\nhost: a`).join("\r\n\r\n")}\r\nconnection: close\r\n\r\n`,
  );
  expect((await text(socket)).match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["200", "200", "403", "400"]);
  expect([...plain.requests, ...secure.requests].map(({ url }) => url)).toEqual(["/a"]);
});

test.each([
  ["an unknown authority", async () => secureSite(await createAuthority(), "127.0.0.1")],
  ["the sandboxes' authority", async () => secureSite(await sandboxAuthority(env), "127.0.0.1")],
  ["its authority, for another name", () => secureSite(realAuthority, "other.test")],
])("a registry with a certificate from %s is refused", async (_name, start) => {
  const site = await start();
  useRegistry(site.url);
  expect(await curl(site.url).finally(site.close)).toContain("could not be verified");
  expect(refusals).toMatchObject([{ rule: "egress:certificate" }]);
  expect(site.requests).toEqual([]);
});

test("an allowed host that is no registry keeps its own TLS, and takes uploads", async () => {
  useRegistry(plain.url, { allow: [secure.host] });
  await curl("--cacert", realCa, "-d", "a", secure.url);
  expect(secure.requests).toMatchObject([{ method: "POST" }]);
});

test("behind the host's own proxy, a registry is still verified and read-only", async () => {
  const site = await secureSite(realAuthority, "registry.invalid");
  const upstream = await startSite();
  const tunnels = [];
  upstream.server.on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(site.port, "127.0.0.1"), socket, () => {});
  });
  const url = "https://registry.invalid/a";
  const https_proxy = `http://me:pass@${upstream.host}`;
  useRegistry(url, { https_proxy });
  expect(await curl(url)).toBe("/a at registry.invalid");
  expect(await curl("-d", "a", url)).toContain("read-only");
  expect(tunnels).toEqual([["registry.invalid:443", `Basic ${btoa("me:pass")}`]]);
  useRegistry(url, { https_proxy, npm_config_cafile: "" });
  expect(await curl(url)).toContain("could not be verified");
  expect(site.requests).toHaveLength(1);
  for (const { close } of [site, upstream]) close();
});

test("a tunnel that closes with no request is released", async () => {
  useRegistry(secure.url);
  const socket = connect(proxy.port, "127.0.0.1").end(`CONNECT ${secure.host} HTTP/1.1\r\n\r\n`);
  await once(socket.resume(), "close");
  expect(secure.requests).toEqual([]);
});

test.each(["--http1.1", "--http2"])("a client that gives up leaves no connection open, with %s", async (flag) => {
  const silent = await startSite(() => {}, await issueCertificate(realAuthority, "127.0.0.1"));
  useRegistry(silent.url);
  await expect(curl(flag, "--cacert", realCa, silent.url)).rejects.toThrow("certificate");
  const args = [flag, "--proxy", proxy.url, "--cacert", sandboxCa, silent.url];
  const client = execFile("curl", args, { env: { PATH: process.env.PATH } });
  await once(silent.server, "request");
  client.kill();
  for (const { server } of [silent, proxy])
    await expect.poll(() => promisify(server.getConnections).call(server)).toBe(0);
  silent.close();
});

test("sandboxes that start together share one authority, whose key only the server's user can read", async () => {
  const fresh = { home: scratchFolder("authority") };
  const [first, second] = await Promise.all([sandboxAuthority(fresh), sandboxAuthority(fresh)]);
  const stored = join(fresh.home, "sandbox-ca.json");
  expect([second, JSON.parse(readFileSync(stored, "utf8"))]).toEqual([first, first]);
  expect(statSync(stored).mode & 0o777).toBe(0o600);
});

test("the server's login is added to reads, and neither it nor its session reaches the sandbox or a storage host", async () => {
  const site = await startSite(({ url }, response) => {
    const location = new URL(url, site.url).searchParams.get("next") ?? `${plain.url}/signed`;
    if (url.startsWith("/file")) response.writeHead(302, { location }).end("moved");
    else response.writeHead(200, { "set-cookie": "session=canary" }).end("index");
  });
  useRegistry(`http://me:canary@${site.host}/`, { allow: [plain.host] });
  expect(await curl("--include", `${site.url}/a`)).not.toContain("canary");
  expect(site.requests[0].headers.authorization).toBe(`Basic ${btoa("me:canary")}`);
  expect(await curl("-H", "X-Data: a", `${site.url}/file`)).toBe(`/signed at ${plain.host}`);
  expect(Object.keys(plain.requests[0].headers).sort()).toEqual(["accept", "connection", "host", "user-agent"]);

  // Neither an open redirect nor one to a private address is followed.
  expect(await curl(`${site.url}/file?next=${encodeURIComponent(plain.url)}`)).toBe("moved");
  expect(await curl("--referer", plain.url, `${site.url}/file`)).toBe("moved");
  useRegistry(site.url);
  expect(await curl(`${site.url}/file`)).toBe("moved");
  expect(plain.requests).toHaveLength(1);
  site.close();
});

test("a Cargo index adds the host of its downloads, but another registry's file of that name does not", async () => {
  const index = await startSite((_request, response) => response.end(JSON.stringify({ dl: `${plain.url}/{crate}` })));
  useRegistry(index.url);
  await curl(`${index.url}/config.json`);
  expect(await curl(`${plain.url}/a`)).toContain("is not an allowed host");
  useRegistry("", { CARGO_REGISTRIES_CORP_INDEX: `sparse+${index.url}/` });
  expect(await curl(`${index.url}/config.json`)).toContain('"dl"');
  expect(await curl(`${plain.url}/a`)).toBe(`/a at ${plain.host}`);
  expect(await curl("-d", "a", `${plain.url}/a`)).toContain("read-only");
  index.close();
});
