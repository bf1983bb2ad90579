import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { AppError } from "#core/errors.ts";
import { expandPath } from "#machine/git/repos.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { spawnHost } from "#machine/sandbox/host.ts";
import type { HarnessSettings, HostServices } from "../contract.ts";
import { watchProcess } from "../process.ts";

type Major = 1 | 2;

/**
 * For each version: the npm package that holds only a launcher, and the prefix of the packages that hold the binary.
 */
const PACKAGES = {
  1: { launcher: "opencode-ai", builds: "opencode" },
  2: { launcher: "@opencode/cli", builds: "@opencode/cli" },
};

const FIX_HINTS = {
  1: "Install it with `npm install --global opencode-ai@1` and set opencode.executable to its path, or remove opencode.version and opencode.executable to use the OpenCode 2 that comes with Switchboard.",
  2: "Point opencode.executable at OpenCode 2, or remove it to use the one that comes with Switchboard.",
};

/** Finds the binary installed near `file`. The baseline build is preferred, because it runs on every x64 processor. */
function findBinaryNear(file: string, prefix: string): string | undefined {
  const name = `${prefix}-${process.platform}-${process.arch}`;
  const folders = createRequire(file).resolve.paths(name) ?? [];
  return folders
    .flatMap((folder) => [`${name}-baseline`, name].map((build) => join(folder, build, "bin/opencode")))
    .find(existsSync);
}

export function bundledProgram(): string {
  const program = findBinaryNear(import.meta.filename, PACKAGES[2].builds);
  if (!program) throw new AppError("setup", "OpenCode 2 is missing from this installation. Install Switchboard again.");
  return program;
}

/** Returns the binary behind npm's launcher script. A host cannot run the script, as it has no shell or other files. */
function resolveLauncher(file: string): string {
  const manifest = join(dirname(file), "../package.json");
  const name = existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).name;
  const builds = Object.values(PACKAGES).find(({ launcher }) => launcher === name)?.builds;
  return (builds && findBinaryNear(file, builds)) ?? file;
}

function locate(executable: string, folder: string): string | undefined {
  const path = executable.includes("/") ? expandPath(folder, executable) : findProgram(executable);
  return path && existsSync(path) && statSync(path).isFile() ? resolveLauncher(realpathSync(path)) : undefined;
}

async function readVersion(
  program: string,
  services: HostServices,
): Promise<{ version?: string; errorOutput: string }> {
  const host = spawnHost(
    { files: { opencode: program }, launch: ({ files }) => ({ command: [files.opencode, "--version"], env: {} }) },
    services,
  );
  const timer = setTimeout(watchProcess("OpenCode", host).stop, 60_000);
  host.child.stdin.end();
  const [stdout, errorOutput] = await Promise.all([text(host.child.stdout), text(host.child.stderr)]);
  clearTimeout(timer);
  const version = /^(?:opencode )?v?(\d+\.\d+\.\S+)$/im.exec(stdout)?.[1];
  return { version, errorOutput: (errorOutput || stdout).trim().slice(0, 300) };
}

/** Caches each binary's version until the file changes, because `--version` takes about a second. */
const versions = new Map<string, string>();

/** Returns the path of the binary that the settings name, after checking its major version. */
export async function resolveProgram(services: HostServices, settings: HarnessSettings, major: Major): Promise<string> {
  const named = settings.executable as string | undefined;
  if (!named && major === 2) return bundledProgram();
  const refuse = (cause: string): AppError => new AppError("setup", `${cause} ${FIX_HINTS[major]}`);

  const program = locate(named ?? "opencode", services.config?.current.folder ?? ".");
  if (!program)
    throw refuse(
      named
        ? `opencode.executable is "${named}", and there is no such program${named.includes("/") ? "" : " on PATH"}.`
        : "opencode.version is 1, but OpenCode 1 does not come with Switchboard, and there is no `opencode` on PATH.",
    );

  const key = `${program} ${statSync(program).ctimeMs}`;
  const { version, errorOutput } = versions.has(key)
    ? { version: versions.get(key), errorOutput: "" }
    : await readVersion(program, services);
  if (!version)
    throw refuse(
      `${program} did not answer --version as OpenCode does${errorOutput && ` (${errorOutput})`}. It must be the program itself, a link to it, or npm's launcher: another script cannot run in a host.`,
    );
  versions.set(key, version);

  const found = Number.parseInt(version, 10);
  if (found === major) return program;
  const mismatch = `opencode.version is ${major}, but ${program} is OpenCode ${version}.`;
  throw refuse(
    found in PACKAGES ? `${mismatch} Set opencode.version to ${found} to use it. For OpenCode ${major}:` : mismatch,
  );
}
