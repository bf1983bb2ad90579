import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { registrySettings } from "./registries.ts";

const CERTIFICATE = "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n";

function settingsOf(files, variables = {}) {
  const HOME = mkdtempSync(join(tmpdir(), "switchboard-home-"));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text);
  }
  return registrySettings({ HOME, ...variables });
}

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
  expect(JSON.stringify(settings)).not.toContain("canary");
  expect(settings.env).toMatchObject({
    npm_config_registry: "https://npm.corp/",
    "npm_config_@acme:registry": "https://acme.corp:8443/npm",
    PIP_INDEX_URL: "https://py.corp/simple",
    PIP_EXTRA_INDEX_URL: "https://one.corp/simple https://two.corp/simple",
    GOPROXY: "https://go.corp,direct",
  });
  expect(settings.certificates.npm_config_cafile).toBe(CERTIFICATE);
  expect(new Set(settings.hosts)).toEqual(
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
  expect(JSON.stringify(settings)).not.toContain("canary");
});
