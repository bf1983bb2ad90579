import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exitWithError, findOnPath, preferOnPath, sharedTools, toolsFolder } from "./shell.js";
import {
  fromConda,
  fromCondaWithPython,
  fromDebian,
  fromDebianWithLibraries,
  nodeFromNpm,
  openCode1FromNpm,
} from "./sources.js";

const NODE_MAJOR = 24;

/** Debian installs each version of PostgreSQL under this folder, which is not on PATH. */
const POSTGRESQL = "/usr/lib/postgresql";

/**
 * @typedef {object} Program
 * @property {string} title
 * @property {import("./sources.js").Source[]} sources The ways to get it, in order of preference.
 * @property {[major: number, minor: number]} [oldest] The oldest version that will do.
 * @property {() => string[]} [folders] Where else a system may have it.
 */

/** @satisfies {Record<string, Program>} */
const programs = {
  // Toolchains need its --skip-run-link-scripts, which is recent.
  micromamba: { title: "micromamba", oldest: [2, 9], sources: [fromCondaWithPython("micromamba>=2.9")] },
  node: {
    title: `Node ${NODE_MAJOR}`,
    oldest: [NODE_MAJOR, 0],
    sources: [fromConda(`nodejs=${NODE_MAJOR}`), nodeFromNpm(NODE_MAJOR)],
  },
  bwrap: { title: "bubblewrap", oldest: [0, 8], sources: [fromConda("bubblewrap"), fromDebian("bubblewrap")] },
  rg: { title: "ripgrep", sources: [fromConda("ripgrep"), fromDebian("ripgrep")] },
  "git-lfs": { title: "Git LFS", sources: [fromConda("git-lfs"), fromDebian("git-lfs")] },
  chromium: {
    title: "Chromium",
    sources: [fromDebianWithLibraries(["chromium", "chromium-common"], ["usr/lib/chromium/chromium"])],
  },
  opencode1: { title: "OpenCode 1", sources: [openCode1FromNpm("1.19.5")] },
  gitea: { title: "Gitea", oldest: [1, 24], sources: [fromConda("gitea")] },
  "ssh-keygen": { title: "OpenSSH", sources: [fromConda("openssh")] },
  socat: { title: "socat", sources: [fromConda("socat"), fromDebian("socat")] },
  pgbouncer: { title: "PgBouncer", sources: [fromDebianWithLibraries(["pgbouncer"], ["usr/sbin/pgbouncer"])] },
  "prometheus-alertmanager": {
    title: "Alertmanager",
    sources: [fromDebianWithLibraries(["prometheus-alertmanager"], ["usr/bin/prometheus-alertmanager"])],
  },
  initdb: {
    title: "PostgreSQL",
    folders: () =>
      (existsSync(POSTGRESQL) ? readdirSync(POSTGRESQL) : []).map((version) => join(POSTGRESQL, version, "bin")),
    sources: [
      fromConda("postgresql"),
      fromDebianWithLibraries(["postgresql"], ["usr/lib/postgresql/*/bin/initdb", "usr/lib/postgresql/*/bin/postgres"]),
    ],
  },
};

/** @type {(path: string, oldest: [number, number]) => boolean} */
function isAtLeast(path, [major, minor]) {
  const output = path === process.execPath ? process.version : String(spawnSync(path, ["--version"]).stdout);
  const [, first = -1, second = -1] = /(\d+)\.(\d+)/.exec(output)?.map(Number) ?? [];
  return first > major || (first === major && second >= minor);
}

/**
 * Returns the path of a recent enough copy of a program, preferring the system's to one that set-up installed.
 * @type {(name: string, program: Program) => string | undefined}
 */
function find(name, { oldest, folders }) {
  const installed = [toolsFolder, sharedTools].map((tools) => join(tools, name, "bin"));
  const paths = [
    ...(name === "node" ? [process.execPath] : []),
    ...findOnPath(name, [...(folders?.() ?? []), ...installed]),
  ];
  return paths.find((path) => !oldest || isAtLeast(path, oldest));
}

/**
 * Finds or installs a program, puts it on PATH and returns its path. Returns undefined if it cannot be installed.
 * @type {(name: keyof typeof programs) => string | undefined}
 */
export function tryProvide(name) {
  let found = find(name, programs[name]);
  for (const install of programs[name].sources) {
    if (found) break;
    install(join(toolsFolder, name), name);
    found = find(name, programs[name]);
  }
  if (found) preferOnPath(found);
  return found;
}

/**
 * Like `tryProvide`, but an install that failed is tried again only with `retry`, so that it does not delay every start.
 * @type {(name: keyof typeof programs, retry: boolean) => void}
 */
export function tryProvideOnce(name, retry) {
  const failed = join(toolsFolder, `${name}.failed`);
  if (!retry && existsSync(failed) && !find(name, programs[name])) return;
  if (tryProvide(name)) return;
  writeFileSync(failed, "");
  console.error(`Set-up could not install ${programs[name].title}. \`switchboard setup\` tries again.`);
}

/** @type {(name: keyof typeof programs) => string} */
export function provide(name) {
  return (
    tryProvide(name) ??
    exitWithError(
      `Switchboard needs ${programs[name].title} and could not install it. Put \`${name}\` on PATH, or install micromamba, and try again.`,
    )
  );
}
