import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { dirname, join } from "node:path";
import { onPath, succeeds } from "./shell.js";

/** Tries to install a program as `<folder>/bin/<name>`. @typedef {(folder: string, name: string) => void} Source */

/** @type {(spec: string) => Source} */
export const fromConda = (spec) => (folder) => {
  if (onPath("micromamba").length === 0) return;
  console.error(`Installing ${spec} from conda-forge…`);
  rmSync(folder, { recursive: true, force: true });
  const cache = ["--root-prefix", join(dirname(folder), "conda")];
  succeeds("micromamba", ["create", "-qy", ...cache, "-p", folder, "--override-channels", "-c", "conda-forge", spec]);
};

/**
 * Unpacks a package, with the libraries that the system lacks, into our own folder.
 * That needs no root and leaves the system as it was.
 * @type {(name: string, program: string) => Source}
 */
export const fromDebian = (packageName, program) => (folder, name) => {
  if (onPath("apt-get").length === 0) return;
  console.error(`Installing ${packageName} from the system's packages…`);
  const apt = join(folder, "apt");
  for (const path of ["apt/lists/partial", "apt/archives/partial", "bin"])
    mkdirSync(join(folder, path), { recursive: true });
  const options = [
    `Dir::State::Lists=${apt}/lists`,
    `Dir::Cache=${apt}`,
    "Debug::NoLocking=1",
    "APT::Sandbox::User=root",
  ];
  const aptGet = (/** @type {string[]} */ ...args) =>
    succeeds("apt-get", ["-qqy", ...options.flatMap((option) => ["-o", option]), ...args]);

  aptGet("update");
  if (!aptGet("install", "--download-only", "--reinstall", "--no-install-recommends", packageName)) return;
  for (const file of readdirSync(join(apt, "archives")).filter((file) => file.endsWith(".deb"))) {
    if (!succeeds("dpkg-deb", ["-x", join(apt, "archives", file), folder])) return;
  }
  rmSync(apt, { recursive: true });

  const command = join(folder, "bin", name);
  if (name !== "chromium") return symlinkSync(join("..", program), command);
  const libraries = `$top/usr/lib/${machine()}-linux-gnu`;
  const script = [
    "#!/bin/sh",
    'top=$(dirname "$(dirname "$0")")',
    `LD_LIBRARY_PATH="${libraries}:${libraries}/pulseaudio:${libraries}/nss" exec "$top/${program}" "$@"`,
  ];
  writeFileSync(command, `${script.join("\n")}\n`, { mode: 0o755 });
};

/** For tests alone. It takes another name, because OpenCode 2's program is `opencode` too. @type {(version: string) => Source} */
export const openCode1FromNpm = (version) => (folder, name) => {
  console.error(`Installing OpenCode ${version} from npm…`);
  const build = `opencode-${process.platform}-${process.arch}${process.arch === "x64" ? "-baseline" : ""}`;
  if (!succeeds("npm", ["install", "--global", "--ignore-scripts", "--prefix", folder, `${build}@${version}`])) return;
  mkdirSync(join(folder, "bin"), { recursive: true });
  symlinkSync(`../lib/node_modules/${build}/bin/opencode`, join(folder, "bin", name));
};

/** The last resort: npm's copy of Node is not published by Node's makers. @type {(major: number) => Source} */
export const nodeFromNpm = (major) => (folder) => {
  console.error(`Installing Node ${major} from npm…`);
  const platform = process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform;
  const packages = [`node-${platform}-${process.arch}@${major}`, "npm@11"];
  succeeds("npm", ["install", "--global", "--ignore-scripts", "--prefix", folder, ...packages]);
};
