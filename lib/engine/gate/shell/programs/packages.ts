import type { Arguments } from "../options.ts";
import { currentFolder, operandsOrCurrentFolder, type Program, type Programs } from "./program.ts";

const publish: Program = { unless: "-h --dry-run", act: "publish" };
const publishes = (verbs: string, valued?: string): Program => ({ valued, subcommands: { [verbs]: publish } });
const changesManifest: Program = { unless: "-h -g --global --no-save --dry-run", writes: currentFolder };

/** Describes a program that starts a package's binary, whose name may include a version. */
const runner = (valued = ""): Program => ({
  valued,
  inOrder: true,
  role: "runner",
  runs: ({ operands: [name, ...rest] }) => (name ? [[name.replace(/(?<=.)@[^/]*$/, ""), ...rest]] : []),
});

const npx: Program = {
  ...runner("-p --package -c --call -w --workspace"),
  script: (args) => args.values("-c --call")[0],
};

const NODE_OPTIONS =
  "--prefix -C --dir --cwd -w --workspace -F --filter --registry --loglevel --userconfig --cache --tag --access --otp --omit --include";

/** Returns the current folder if an install names a package, which changes the manifest. A bare install does not. */
function namesPackage({ words, operands }: Arguments): string[] {
  // The word after an unknown option may be that option's value.
  const mayBeValue = (index: number): boolean =>
    /^--(?!save|dev$|no-|force$|exact$|legacy-peer-deps$)[^=]+$/.test(words[index - 1] ?? "");
  const named = new Set(operands);
  return words.some((word, index) => named.has(word) && !mayBeValue(index)) ? currentFolder() : [];
}

/** Yarn, pnpm and Bun can start a package's binary by its name alone. */
const BY_BARE_NAME: Programs = Object.fromEntries(
  ["prettier", "eslint", "stylelint", "biome", "jest", "vitest"].map((name) => [
    name,
    { role: "runner", runs: ({ words }) => [[name, ...words]] },
  ]),
);

/** The contents of a package script are unknown, but these options show that it is asked to write files. */
const packageScript: Program = {
  writes: ({ words }) => (words.some((word) => /^--(fix|write|updateSnapshot)$/.test(word)) ? currentFolder() : []),
};

function nodeManager(name: string, valued: string): Program {
  return {
    valued,
    chdir: "--prefix -C --dir --cwd",
    subcommands: {
      ...BY_BARE_NAME,
      "publish pub unpublish deprecate": publish,
      "dist-tag": publishes("add rm"),
      npm: publishes("publish"),
      "install i add": { ...changesManifest, valued, writes: namesPackage },
      version: {
        ...changesManifest,
        valued,
        writes: namesPackage,
        repoAfter: (args) => ({ facts: { tagged: args.operands.length > 0 && !args.has("--no-git-tag-version") } }),
      },
      "uninstall remove rm un update upgrade up": { ...changesManifest, valued },
      init: { ...changesManifest, when: "-y --yes" },
      "run run-script test lint format": packageScript,
      pkg: { subcommands: { "set delete": changesManifest } },
      audit: { subcommands: { fix: changesManifest } },
      "exec x dlx": npx,
      workspace: { inOrder: true, role: "runner", runs: ({ operands }) => [[name, ...operands.slice(1)]] },
    },
  };
}

/** Describes a build tool that takes several goals at once. */
const goals = (publishing: RegExp, valued: string): Program => ({
  valued,
  unless: "--dry-run",
  act: ({ operands }) => (operands.some((goal) => publishing.test(goal)) ? "publish" : undefined),
});

/** Package managers and other tools that publish releases. */
export const PACKAGES: Programs = {
  npm: nodeManager("npm", NODE_OPTIONS),
  yarn: nodeManager("yarn", NODE_OPTIONS),
  bun: nodeManager("bun", NODE_OPTIONS),
  // pnpm's -w takes no value.
  pnpm: nodeManager("pnpm", NODE_OPTIONS.replace(" -w ", " ")),
  "npx pnpx bunx": npx,
  corepack: runner(),
  deno: { subcommands: { publish, fmt: { unless: "--check", writes: operandsOrCurrentFolder } } },
  "lerna changeset jsr vsce ovsx rush": publishes("publish"),
  "semantic-release release-it": { ...publish, unless: "-h -d --dry-run --version" },

  "python python3": {
    valued: "-m -c -W -X",
    inOrder: true,
    role: "runner",
    runs: ({ words }) => (words[0] === "-m" ? [words.slice(1)] : []),
    act: ({ operands: [script, ...goals] }) =>
      script === "setup.py" && goals.includes("upload") ? "publish" : undefined,
  },
  twine: publishes("upload"),
  "uv poetry pdm hatch flit rye maturin pipenv pipx": {
    valued: "-C --directory --project",
    chdir: "-C --directory --project",
    subcommands: {
      "publish upload": publish,
      "add remove update": changesManifest,
      run: runner("--with --python -p --extra --group"),
    },
  },
  uvx: runner("--from --with --python -p"),

  cargo: {
    valued: "-C -Z --config --color",
    chdir: "-C",
    subcommands: {
      "publish yank": publish,
      "add remove rm fix update": changesManifest,
      clippy: { when: "--fix", writes: currentFolder },
      fmt: { writes: ({ words }) => (words.includes("--check") ? [] : currentFolder()) },
    },
  },
  go: {
    valued: "-C",
    chdir: "-C",
    subcommands: {
      "fmt get": { writes: currentFolder },
      mod: {
        subcommands: {
          "tidy vendor init": { writes: ({ words }) => (words.includes("-diff") ? [] : currentFolder()) },
        },
      },
    },
  },
  goreleaser: { subcommands: { release: { unless: "--snapshot --skip", act: "publish" } } },
  gem: publishes("push yank"),
  bundle: { subcommands: { exec: runner(), "add remove update": changesManifest } },
  rake: goals(/^release$/, "-f"),
  "mvn mvnw": goals(/^(deploy(:.*)?|release:perform)$/, "-f -s -P -D"),
  "gradle gradlew sbt": goals(/(^|:)publish(?!.*Local$)/, "-x -p --tests"),
  dotnet: { subcommands: { nuget: publishes("push delete") } },
  "nuget helm cabal oras": publishes("push upload"),
  "dart flutter": { subcommands: { pub: publishes("publish") } },
  mix: publishes("hex.publish"),
  pod: { subcommands: { trunk: publishes("push") } },
  "docker podman buildah": {
    valued: "-H --host -c --context --config",
    subcommands: {
      push: publish,
      "image manifest compose": publishes("push", "-f"),
      "build buildx": { act: ({ words }) => (words.includes("--push") ? "publish" : undefined) },
    },
  },
};
