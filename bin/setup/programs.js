import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { giveUp, onPath, toolsFolder } from "./shell.js";
import { fromConda, fromDebian, nodeFromNpm, openCode1FromNpm } from "./sources.js";

const NODE_MAJOR = 24;

/** Each program, with the ways to get it in order of preference. */
const programs = {
  node: {
    title: `Node ${NODE_MAJOR}`,
    sources: [fromConda(`nodejs=${NODE_MAJOR}`), nodeFromNpm(NODE_MAJOR)],
  },
  bwrap: { title: "bubblewrap", sources: [fromConda("bubblewrap"), fromDebian("bubblewrap", "usr/bin/bwrap")] },
  rg: { title: "ripgrep", sources: [fromConda("ripgrep"), fromDebian("ripgrep", "usr/bin/rg")] },
  chromium: { title: "Chromium", sources: [fromDebian("chromium", "usr/lib/chromium/chromium")] },
  opencode1: { title: "OpenCode 1", sources: [openCode1FromNpm("1.19.5")] },
  socat: { title: "socat", sources: [fromConda("socat"), fromDebian("socat", "usr/bin/socat")] },
  initdb: { title: "PostgreSQL", sources: [fromConda("postgresql")] },
};

/** @type {(path: string) => boolean} */
function isRecentNode(path) {
  const version = path === process.execPath ? process.version : execFileSync(path, ["--version"]).toString();
  return Number.parseInt(version.slice(1), 10) >= NODE_MAJOR;
}

/**
 * Finds a program, installing it if need be, and leaves it on PATH.
 * @type {(name: keyof typeof programs) => string | undefined}
 */
export function tryProvide(name) {
  const folder = join(toolsFolder, name);
  process.env.PATH = [join(folder, "bin"), process.env.PATH].join(delimiter);
  const find = () => (name === "node" ? [process.execPath, ...onPath(name)].find(isRecentNode) : onPath(name)[0]);

  for (const install of programs[name].sources) {
    const found = find();
    if (found) return found;
    install(folder, name);
  }
  return find();
}

/** @type {(name: keyof typeof programs) => string} */
export function provide(name) {
  return (
    tryProvide(name) ??
    giveUp(
      `Switchboard needs ${programs[name].title} and could not install it. Put \`${name}\` on PATH, or install micromamba, and try again.`,
    )
  );
}
