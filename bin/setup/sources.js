import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { exitWithError, findOnPath, isWindows, runProgram } from "./shell.js";

/** Tries to install a program as `<folder>/bin/<name>`. @typedef {(folder: string, name: string) => void} Source */

/** @type {(spec: string) => Source} */
export const fromConda = (spec) => (folder) => {
  if (findOnPath("micromamba").length === 0) return;
  console.error(`Installing ${spec} from conda-forge…`);
  rmSync(folder, { recursive: true, force: true });
  const cache = ["--root-prefix", join(dirname(folder), "conda")];
  runProgram("micromamba", ["create", "-qy", ...cache, "-p", folder, "--override-channels", "-c", "conda-forge", spec]);
};

/**
 * Unpacks Debian packages and their missing dependencies into a folder, without needing root.
 * @type {(packages: string[], folder: string) => boolean}
 */
function unpack(packages, folder) {
  if (findOnPath("apt-get").length === 0) return false;
  console.error(`Installing ${packages[0]} from the system's packages…`);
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
    runProgram("apt-get", ["-qqy", ...options.flatMap((option) => ["-o", option]), ...args]);

  aptGet("update");
  const unpacked =
    aptGet("install", "--download-only", "--reinstall", "--no-install-recommends", ...packages) &&
    readdirSync(join(apt, "archives"))
      .filter((file) => file.endsWith(".deb"))
      .every((file) => runProgram("dpkg-deb", ["-x", join(apt, "archives", file), folder]));
  rmSync(apt, { recursive: true });
  return unpacked;
}

/**
 * Installs a Debian program that runs with the system's own libraries.
 * @type {(name: string) => Source}
 */
export const fromDebian = (packageName) => (folder, name) => {
  const command = join(folder, "bin", name);
  // If the command already exists, it was too old, and unpacking it again would give the same version.
  if (!existsSync(command) && unpack([packageName], folder)) symlinkSync(`../usr/bin/${name}`, command);
};

/**
 * Installs Debian programs with wrapper scripts that load their unpacked libraries. A path may contain `*`.
 * @type {(packages: string[], paths: string[]) => Source}
 */
export const fromDebianWithLibraries = (packages, paths) => (folder) => {
  if (!unpack(packages, folder)) return;
  const libraries = `$top/usr/lib/${machine()}-linux-gnu`;
  for (const path of paths) {
    const script = [
      "#!/bin/sh",
      'top=$(dirname "$(dirname "$0")")',
      `LD_LIBRARY_PATH="${libraries}:${libraries}/pulseaudio:${libraries}/nss" exec "$top"/${path} "$@"`,
    ];
    writeFileSync(join(folder, "bin", basename(path)), `${script.join("\n")}\n`, { mode: 0o755 });
  }
};

/** The conda project's own client library. It knows where conda-forge is, and checks what it downloads. */
const RATTLER = "py-rattler==0.28.0";

const QUIET_PIP = { PIP_ROOT_USER_ACTION: "ignore", PIP_DISABLE_PIP_VERSION_CHECK: "1" };

const INSTALL_WITH_RATTLER = `
import asyncio, sys, rattler
async def install(spec, folder, cache):
    gateway = rattler.Gateway(cache_dir=cache)
    records = await rattler.solve(["conda-forge"], [spec], gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, cache_dir=cache, show_progress=False)
asyncio.run(install(*sys.argv[1:]))`;

/**
 * Returns the variables with which `python3 -m pip` works. If the system lacks pip or Python, they are unpacked from
 * its packages into the folder.
 * @type {(folder: string) => NodeJS.ProcessEnv | undefined}
 */
function providePip(folder) {
  if (spawnSync("python3", ["-m", "pip", "--version"]).status === 0) return process.env;
  if (!unpack(["python3-pip"], folder)) return undefined;
  return {
    ...process.env,
    PATH: [join(folder, "usr/bin"), process.env.PATH].join(delimiter),
    PYTHONPATH: join(folder, "usr/lib/python3/dist-packages"),
    LD_LIBRARY_PATH: ["usr/lib", "lib"].map((path) => join(folder, path, `${machine()}-linux-gnu`)).join(delimiter),
  };
}

/**
 * Installs a package from conda-forge without micromamba, which is how set-up gets micromamba itself.
 * @type {(spec: string) => Source}
 */
export const fromCondaWithPython = (spec) => (folder) => {
  const scratch = `${folder}.scratch`;
  const env = providePip(scratch);
  if (env) {
    console.error(`Installing ${spec} from conda-forge…`);
    rmSync(folder, { recursive: true, force: true });
    const library = join(scratch, "library");
    const options = ["--quiet", "--only-binary=:all:", "--no-compile", "--target", library];
    if (runProgram("python3", ["-m", "pip", "install", ...options, RATTLER], { env: { ...env, ...QUIET_PIP } }))
      runProgram("python3", ["-c", INSTALL_WITH_RATTLER, spec, folder, join(scratch, "cache")], {
        env: { ...env, PYTHONPATH: library },
      });
  }
  rmSync(scratch, { recursive: true, force: true });
};

/**
 * Installs OpenCode 1 for the tests, under another name because OpenCode 2's program is also `opencode`.
 * @type {(version: string) => Source}
 */
export const openCode1FromNpm = (version) => (folder, name) => {
  console.error(`Installing OpenCode ${version} from npm…`);
  const build = `opencode-${process.platform}-${process.arch}${process.arch === "x64" ? "-baseline" : ""}`;
  if (!runProgram("npm", ["install", "--global", "--ignore-scripts", "--prefix", folder, `${build}@${version}`]))
    return;
  mkdirSync(join(folder, "bin"), { recursive: true });
  symlinkSync(`../lib/node_modules/${build}/bin/opencode`, join(folder, "bin", name));
};

/**
 * Installs Node from npm. This is the last resort, because the Node project does not publish that package.
 * @type {(major: number) => Source}
 */
export const nodeFromNpm = (major) => (folder) => {
  if (isWindows) exitWithError(`On Windows, Switchboard needs Node ${major} or later. Install it, and try again.`);
  console.error(`Installing Node ${major} from npm…`);
  const platform = process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform;
  const packages = [`node-${platform}-${process.arch}@${major}`, "npm@11"];
  runProgram("npm", ["install", "--global", "--ignore-scripts", "--prefix", folder, ...packages]);
};
