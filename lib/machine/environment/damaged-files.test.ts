import * as fc from "fast-check";
import semver from "semver";
import { stringify as toToml } from "smol-toml";
import { expect, test } from "vitest";
import { isAppError } from "#core/errors.ts";
import { damagedText, damagedValue, SEEDED } from "#e2e/support/damage.ts";
import { parseReference } from "#machine/sandbox/images/reference.ts";
import { RepoFiles } from "./guess/repo-files.ts";
import { planEnvironment } from "./plan.ts";
import { mergeSettings, parseSettingsFile } from "./settings.ts";
import { pickVersion } from "./toolchains/versions.ts";

const SETTINGS = {
  environment: {
    image: "debian:bookworm",
    packages: ["jq"],
    tools: { node: "22" },
    env: { MODE: "test" },
    services: { cache: { command: "redis-server" } },
  },
  setup: "npm ci",
  checks: ["npm test"],
};

/** TOML has no null, and its top is a table. */
const asToml = (value) => toToml({ ...JSON.parse(JSON.stringify(value).replaceAll("null", "0")) });

const damagedFile = (value, write = JSON.stringify) =>
  fc.oneof(
    damagedValue(value).map((each) => write(each)),
    damagedText(write(value)),
  );

const repoFiles = fc.record(
  {
    ".nvmrc": damagedText("lts/iron\n"),
    ".tool-versions": damagedText("python 3.12.1 3.11\njava temurin-21.0.2+13\n"),
    "mise.toml": damagedFile({ tools: { go: ["1.22"], ruby: { version: "3.3" } } }, asToml),
    "rust-toolchain.toml": damagedFile({ toolchain: { channel: "1.80" } }, asToml),
    "pyproject.toml": damagedFile(
      { project: { "requires-python": ">=3.9,<4", "optional-dependencies": { test: [] } } },
      asToml,
    ),
    "package.json": damagedFile({
      packageManager: "pnpm@9.1.0",
      engines: { node: "^20 || 22" },
      dependencies: { a: "1" },
    }),
    ".devcontainer.json": damagedFile({
      image: "debian",
      containerEnv: { A: "1" },
      postCreateCommand: { a: ["make", "all"] },
    }),
    "go.mod": damagedText("module m\ngo 1.21.3\ntoolchain go1.22.0\n"),
    "pom.xml": damagedText("<maven.compiler.source>1.8</maven.compiler.source>"),
    Gemfile: damagedText('ruby "~> 3.2"\n'),
  },
  { requiredKeys: [] },
);

test("a repo's damaged version files and manifests still give a plan with usable versions", async () => {
  await fc.assert(
    fc.property(repoFiles, (files) => {
      const { tools } = planEnvironment(mergeSettings(), new RepoFiles(new Map(Object.entries(files))));
      for (const { range, prefer } of tools) {
        expect(semver.validRange(range)).not.toBeNull();
        expect(["1.0", "22.3.1"]).toContain(pickVersion(["1.0", "22.3.1"], range, prefer));
      }
    }),
    SEEDED,
  );
});

test("a damaged .switchboard.yaml is read, or refused with the line that is wrong", async () => {
  const read = (text) => mergeSettings(parseSettingsFile(text, ".switchboard.yaml"));
  expect(read(JSON.stringify(SETTINGS)).checks).toEqual(["npm test"]);
  const written = "environment:\n  tools: &a {node: 22}\n  env:\n    A: b\nsetup: |\n  make\nchecks:\n  - 'npm test'\n";
  await fc.assert(
    fc.property(fc.oneof(damagedFile(SETTINGS), damagedText(written)), (text) => {
      try {
        read(text);
      } catch (error) {
        expect(error.message).toMatch(/\.switchboard\.yaml:\d+/);
      }
    }),
    SEEDED,
  );
});

test("a damaged image name is refused, or stays inside its registry's API", async () => {
  await fc.assert(
    fc.property(damagedText("registry.example.com:5000/team/app:1.2"), (name) => {
      let parts;
      try {
        parts = parseReference(name);
      } catch (error) {
        return void expect(isAppError(error)).toBe(true);
      }
      const path = `/v2/${parts.repository}/manifests/${parts.version}`;
      expect(new URL(`https://${parts.registry}${path}`).pathname).toBe(path);
    }),
    SEEDED,
  );
});
