import { describe, expect, test } from "vitest";
import { parseConfig } from "#platform/config/load.ts";
import { fromFields, toFields } from "./commands/fields.ts";
import { RepoFiles } from "./guess/repo-files.ts";
import { planEnvironment } from "./plan.ts";
import { mergeSettings, parseSettingsFile } from "./settings.ts";
import { languageMounts } from "./toolchains/catalog.ts";
import { pickVersion, toRange } from "./toolchains/versions.ts";

const parse = (text) => parseSettingsFile(text, ".switchboard.yaml");

function planOf(files, settings = "") {
  const texts = Object.entries(files).map(([path, value]) => [
    path,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const plan = planEnvironment(mergeSettings(parse(settings)), new RepoFiles(new Map(texts)));
  return {
    ...plan,
    versions: Object.fromEntries(plan.tools.map(({ name, range }) => [name, range])),
    commands: plan.install.steps.map(({ command, folder = "." }) =>
      folder === "." ? command : `${folder}: ${command}`,
    ),
  };
}

const APP = { dependencies: { left: "1" } };

describe("tools", () => {
  test.each([
    [{ ".nvmrc": "# The oldest that we support\r\n v20.11.1 \r\n" }, { node: "20.11.1" }],
    [{ ".nvmrc": "lts/Iron" }, { node: "20" }],
    [{ ".node-version": "22\n", "package.json": { engines: { node: "18" } } }, { node: "22" }],
    [{ "package.json": { packageManager: "pnpm@9.1.0+sha512.ab" } }, { node: "*", pnpm: "9.1.0" }],
    [
      { "package.json": APP, "pnpm-lock.yaml": "lockfileVersion: '6.0'" },
      { node: "*", pnpm: "8" },
    ],
    [{ ".python-version": "3.10\n3.9\n" }, { python: "3.10" }],
    [{ "pyproject.toml": '[project]\nrequires-python = "~=3.11"' }, { python: "^3.11", uv: "*" }],
    [{ "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"' }, { python: "^3.9", poetry: "*" }],
    [{ "go.mod": "module a\ngo 1.21\ntoolchain go1.22.3\n" }, { go: ">=1.22.3" }],
    [{ "rust-toolchain": "1.75.0\n" }, { rust: "1.75.0" }],
    [{ "rust-toolchain.toml": '[toolchain]\nchannel = "stable"' }, { rust: "*" }],
    [{ ".ruby-version": "ruby-3.2.2p53" }, { ruby: "3.2.2" }],
    [{ ".ruby-version": "3.2.2@shop" }, { ruby: "3.2.2" }],
    [{ ".python-version": "3.11.4/envs/shop" }, { python: "3.11.4" }],
    [{ "rust-toolchain": "1.75.0-x86_64-unknown-linux-gnu" }, { rust: "1.75.0" }],
    [{ ".tool-versions": "java graalvm-22.3.0+java17" }, { java: "17" }],
    [{ ".sdkmanrc": "java=22.3.r17-grl" }, { java: "17" }],
    [{ ".java-version": "1.8" }, { java: "8" }],
    [{ "pom.xml": "<maven.compiler.release>21</maven.compiler.release>" }, { java: "21", maven: "3" }],
    [{ ".tool-versions": "nodejs 20.1.0 18 # both\njava temurin-17.0.9+9\n" }, { node: "20.1.0", java: "17" }],
    [
      { "mise.toml": '[tools]\npython = ["3.11", "3.10"]\ngo = { version = "1.23" }\njq = "latest"' },
      { python: "3.11", go: "1.23", jq: "*" },
    ],
    [{ "web/package.json": APP, "web/.nvmrc": "18" }, { node: "18" }],
  ])("%j asks for %j", (files, versions) => {
    const plan = planOf(files);
    expect([plan.versions, plan.problems]).toEqual([versions, []]);
  });

  test("a setting wins over a version file, and 3.10 is not read as 3.1", () => {
    expect(planOf({ ".python-version": "3.9" }, "environment: { tools: { python: 3.10 } }").versions).toEqual({
      python: "3.10",
    });
  });

  test("what cannot be understood is named, and the rest still counts", () => {
    const plan = planOf({
      "rust-toolchain": "nightly",
      "Cargo.toml": "",
      "mise.toml": '[tools]\n"npm:prettier" = "3"\n"../x" = "1"',
      "package.json": "{",
    });
    expect(plan.versions).toEqual({ node: "*", rust: "*" });
    expect(plan.problems.join("\n")).toMatch(/^package.json cannot be read.*\nrust-toolchain asks for rust nightly/);
    expect(plan.ignored).toEqual(["Ignored in mise.toml: npm:prettier.", "Ignored in mise.toml: ../x."]);
  });

  test("a huge manifest is skipped and named, and a huge lockfile still gives its format", () => {
    const padding = " ".repeat(500_000);
    const plan = planOf({ "package.json": `{}${padding}`, "pnpm-lock.yaml": `lockfileVersion: '6.0'\n${padding}` });
    expect(plan.problems).toEqual(["package.json has more than 500,000 characters, so it was skipped."]);
    expect(plan.versions).toEqual({ node: "*", pnpm: "8" });
  });

  test.each([
    [">=3.9,<4,!=3.9.1", "3.12", "3.12.8"],
    [">=3.13", "3.12", "3.13.2"],
    ["<3.12", "3.12", "3.11.9"],
    ["==3.12.*", undefined, "3.12.8"],
    ["3.12.3", undefined, "3.12.8"],
    ["3.10", undefined, "3.11.9"],
    ["latest", undefined, "3.14.0"],
  ])("%s, preferring %s, gets %s", (written, prefer, picked) => {
    const available = ["3.15.0rc1", "3.14.0", "3.13.2", "3.13.0", "3.12.8", "3.12.1", "3.11.9", "2.7.18"];
    expect(pickVersion(available, toRange("python", written), prefer)).toBe(picked);
  });
});

test("only a language's own toolchain may name a registry", () => {
  const mounts = { "/opt/toolchains/rust": "/a", "/opt/toolchains/anything": "/b" };
  expect(languageMounts(mounts)).toEqual({ "/opt/toolchains/rust": "/a" });
});

describe("dependencies", () => {
  test.each([
    [{ "package.json": { type: "module" } }, []],
    [{ "package.json": APP }, ["npm install --no-package-lock"]],
    [{ "package.json": APP, "package-lock.json": "" }, ["npm ci"]],
    [{ "package.json": APP, "yarn.lock": "" }, ["yarn install --frozen-lockfile"]],
    [{ "package.json": APP, "yarn.lock": "", ".yarnrc.yml": "" }, ["yarn install --immutable"]],
    [
      { "package.json": {}, "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "packages/a/package.json": APP },
      ["pnpm install --frozen-lockfile"],
    ],
    [
      { "requirements.txt": "", "requirements-dev.txt": "" },
      ["uv pip install -r requirements.txt -r requirements-dev.txt"],
    ],
    [{ "pyproject.toml": "[project.optional-dependencies]\ntests = []\ndocs = []" }, ["uv pip install -e '.[tests]'"]],
    [
      { "pyproject.toml": "[dependency-groups]\ntest = []", "uv.lock": "" },
      ["uv sync --frozen --inexact --group test"],
    ],
    [{ "pyproject.toml": "[tool.ruff]" }, []],
    [
      {
        "web/package.json": APP,
        "api/go.mod": "require a v1",
        "examples/x/Cargo.toml": "",
        "docs/requirements.txt": "",
      },
      ["web: npm install --no-package-lock", "api: go mod download"],
    ],
  ])("%j installs with %j", (files, commands) => {
    expect(planOf(files).commands).toEqual(commands);
  });

  test("a setup command replaces every guess, and false turns them off", () => {
    const files = { "package.json": APP, ".devcontainer.json": { postCreateCommand: "make" } };
    expect(planOf(files, "setup: make deps").install).toEqual({ steps: [{ command: "make deps" }], guessed: false });
    expect(planOf(files, "setup: false").commands).toEqual([]);
  });
});

test("devcontainer.json gives an image, variables and commands, and the rest of it is named as ignored", () => {
  const plan = planOf(
    {
      ".devcontainer/devcontainer.json": `{ // A comment
        "name": "x", "image": "example.test/dev:1", "features": {}, "postStartCommand": "serve",
        "containerEnv": { "A": "\${containerWorkspaceFolder}/a", "B": "1", "KEY": "\${localEnv:KEY}" },
        "postCreateCommand": { "one": ["echo", "a b"], "two": "make" }, "onCreateCommand": "first",
      }`,
    },
    "environment: { env: { B: 2 } }",
  );
  expect(plan).toMatchObject({
    image: { name: "example.test/dev:1", guessed: true },
    commands: ["first", "'echo' 'a b'", "make"],
    ignored: ["Ignored in .devcontainer/devcontainer.json: features, postStartCommand, containerEnv.KEY."],
  });
  expect(plan.env).toEqual({ A: "/workspace/a", B: "2" });
});

describe("settings", () => {
  const FILE = `
environment:
  packages: [jq]
  tools: { node: 22, python: "3.12" }
  env: { MODE: file, URL: "a=b " }
  services:
    postgres: { command: start-db }
    web: { command: npm run dev, port: 3000 }
setup: npm ci
checks: npm test
`;

  test("config.yaml wins over the repo's file, key by key", () => {
    const { repos } = parseConfig(
      "repos: { a: { url: /a, checks: [], environment: { tools: { python: 3.10 } } } }",
      "c",
    );
    expect(mergeSettings(parse(FILE), repos.a)).toMatchObject({
      environment: { packages: ["jq"], tools: { node: "22", python: "3.10" }, env: { MODE: "file" } },
      setup: "npm ci",
      checks: [],
    });
  });

  test.each([
    ["checks: [a]\nchekcs: [b]", ":2: chekcs: unknown key; did you mean checks?"],
    ["setupEnv: [TOKEN]", ":1: setupEnv: unknown key"],
    ["environment:\n  packages: [-o x]", ":2: environment.packages.0: expected one apt package"],
    ["environment:\n  services:\n    web: { command: a, port: 70000 }", ":3: environment.services.web.port"],
    ["environment:\n  env: { PATH: $PATH:bin }", ":2: environment.env: values are not expanded"],
    [`environment: { env: { A: ${"é".repeat(20_000)} } }`, "use at most 40,000 bytes in all"],
    [`# ${"x".repeat(100_000)}`, "more than 100,000 characters"],
  ])("a mistake in the file is named with its line (%#)", (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  test("the form's fields hold every setting, and name a wrong line", () => {
    const fields = toFields(parse(FILE));
    expect(fromFields(fields)).toEqual(parse(FILE));
    expect(() => fromFields({ ...fields, services: "npm start", env: "1A=b" })).toThrow(
      expect.objectContaining({
        fields: { services: expect.stringContaining("web:3000"), env: expect.stringMatching(/^1A: /) },
      }),
    );
  });
});
