import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loginFor } from "./logins.ts";
import { registrySettings } from "./settings.ts";

const CERTIFICATE = "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n";

function settingsOf(files, variables = {}, registries = []) {
  const HOME = mkdtempSync(join(tmpdir(), "switchboard-home-"));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text);
  }
  return registrySettings({ variables: { HOME, ...variables }, egress: { registries } });
}
const inSandbox = ({ logins, ...rest }) => JSON.stringify(rest);
const basic = (login) => `Basic ${btoa(login)}`;

test.each([
  ["as typed", (text) => text],
  ["saved on Windows", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("addresses and certificates reach the sandbox, and logins do not: %s", (_name, saved) => {
  const npmrc =
    "registry = https://me:p@ss-canary@npm.corp/\n; a comment\n@acme:registry=https://${SCOPED}:8443/npm\n//npm.corp/:_authToken=canary\ncafile=~/ca.pem\n";
  const pip =
    "[global]\nindex-url: https://canary@py.corp/simple\nextra-index-url =\n  https://one.corp/simple?token=canary\n  https://two.corp/simple\n";
  const files = {
    ".npmrc": saved(npmrc),
    ".config/pip/pip.conf": saved(pip),
    "ca.pem": `-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----\n${CERTIFICATE}`,
  };
  const settings = settingsOf(files, {
    GOPROXY: "https://u:canary@go.corp,direct",
    SCOPED: "acme.corp",
    NPM_TOKEN: "canary",
  });
  expect(inSandbox(settings)).not.toContain("canary");
  expect(settings.env).toMatchObject({
    npm_config_registry: "https://npm.corp/",
    "npm_config_@acme:registry": "https://acme.corp:8443/npm",
    PIP_INDEX_URL: "https://py.corp/simple",
    PIP_EXTRA_INDEX_URL: "https://one.corp/simple https://two.corp/simple",
    GOPROXY: "https://go.corp,direct",
  });
  expect(settings.certificates.npm_config_cafile).toBe(CERTIFICATE);
  expect(new Set(settings.hosts.filter((host) => host.includes(".corp")))).toEqual(
    new Set(["acme.corp:8443", ...["npm", "py", "one", "two", "go"].map((name) => `${name}.corp:443`)]),
  );
});

test("a variable overrides a file", () => {
  const { env } = settingsOf(
    { ".npmrc": "registry=https://file.corp/" },
    { NPM_CONFIG_REGISTRY: "https://variable.corp/" },
  );
  expect(env.npm_config_registry).toBe("https://variable.corp/");
});

test("the proxy that `go env -w` stored reaches the sandbox", () => {
  const { env } = settingsOf({ ".config/go/env": "GOFLAGS=-mod=mod\nGOPROXY=https://u:canary@go.corp,direct\n" });
  expect(env.GOPROXY).toBe("https://go.corp,direct");
});

test("a secret that a setting's path takes from the environment stays out", () => {
  const settings = settingsOf({ ".npmrc": "registry=https://npm.corp/${NPM_TOKEN}/" }, { NPM_TOKEN: "canary" });
  expect(inSandbox(settings)).not.toContain("canary");
});

test.each([
  ["an npm token", { ".npmrc": "//a.corp/npm/:_authToken=${NPM_TOKEN}" }, "Bearer canary"],
  ["an npm password", { ".npmrc": `//a.corp/npm/:username=me\n//a.corp/npm/:_password=${btoa("canary")}` }],
  ["a login in pip's address", { ".pip/pip.conf": "[global]\nindex-url=https://me:canary@a.corp/npm/simple" }],
  [
    "a .netrc",
    {
      ".config/go/env": "GOPROXY=https://a.corp/npm",
      ".netrc": "machine git.corp login x password other\nmachine a.corp\n  login me\n  password canary\n",
    },
  ],
  [
    "Cargo's credentials",
    {
      ".cargo/config.toml":
        '[source.crates-io]\nreplace-with = "corp"\n[registries.corp]\nindex = "sparse+https://a.corp/npm/index/"',
      ".cargo/credentials.toml": '[registries.corp]\ntoken = "canary"',
    },
    "canary",
  ],
  [
    "Maven's settings",
    {
      ".m2/settings.xml": `<?xml version="1.0"?><settings xmlns="x"><profiles/>
        <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>https://a.corp/npm</url></mirror></mirrors>
        <servers><server><id>corp</id><username>me</username><password>\${env.NPM_TOKEN}</password></server></servers>
      </settings>`,
    },
  ],
  [
    "Bundler's settings",
    { ".bundle/config": '---\nBUNDLE_MIRROR__ALL: "https://a.corp/npm"\nBUNDLE_A__CORP: "me:canary"\n' },
  ],
  ["a source in .gemrc", { ".gemrc": ":sources:\n- https://me:canary@a.corp/npm/\n" }],
  ["conda's settings", { ".condarc": "channel_alias: https://me:canary@a.corp/npm\n" }],
  ["config.yaml", {}, basic("me:canary"), [{ url: "https://a.corp/npm", username: "me", tokenEnv: "NPM_TOKEN" }]],
])("%s opens its registry, and stays in the server", (_name, files, login = basic("me:canary"), registries = []) => {
  const windows = Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  for (const saved of [files, Object.fromEntries(windows)]) {
    const settings = settingsOf(saved, { NPM_TOKEN: "canary" }, registries);
    expect(settings.hosts.filter((host) => host.includes(".corp"))).toEqual(["a.corp:443"]);
    expect(inSandbox(settings)).not.toContain("canary");
    expect(loginFor(settings.logins, new URL("https://a.corp/npm/@a%2fb"))).toBe(login);
    const elsewhere = ["http://a.corp/npm/a", "https://a.corp:8/npm/a", "https://a.corp/npmx", "https://git.corp/"];
    const escapes = ["..%2fapi", "%2e%2e%5capi", "..;/api", "%252e%252e/api", "-/whoami", "%2d/whoami"];
    for (const url of [...elsewhere, ...escapes.map((path) => `https://a.corp/npm/${path}`)])
      expect(loginFor(settings.logins, new URL(url)), url).toBeUndefined();
  }
});

test("an npm token for a whole forge opens only its registry and tarballs", () => {
  const { logins } = settingsOf({ ".npmrc": "@a:registry=https://git.corp/api/npm\n//git.corp/:_authToken=canary" });
  const paths = ["/api/npm/@a/b", "/api/projects/1/b-1.tgz", "/api/projects/1/variables"];
  expect(paths.filter((path) => loginFor(logins, new URL(path, "https://git.corp")))).toEqual(paths.slice(0, 2));
});

test("one broken file does not cost the other managers their settings", () => {
  const { env } = settingsOf({ ".cargo/config.toml": "[oops", ".npmrc": "registry=https://npm.corp/" });
  expect(env.npm_config_registry).toBe("https://npm.corp/");
});
