// Toolchains are installed once on each node, and every sandbox mounts them read-only. No code from a package runs on
// the host, because a repo's files choose the packages.

import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { acquireFolder, discardFolder, markerPath, markUsed } from "#machine/workspace/folders.ts";
import { recipeFor, TOOLCHAINS, type Tool } from "./catalog.ts";
import { pickVersion } from "./versions.ts";

const KEEP_MS = 30 * 24 * 3_600_000;

/** The folder of a toolchain that goes on PATH. Its `bin` also has its libraries' programs, such as openssl. */
export const COMMANDS = "commands";

export const NO_MICROMAMBA = `The server needs micromamba 2.9 or later to install toolchains. Run ${cliCommand("setup")} on it, or put micromamba on its PATH, and restart it.`;

export interface Toolchain {
  name: string;
  version: string;
  /** Its folder on the host. */
  folder: string;
}

const toolchainsFolder = ({ env }: Services): string => join(env.home, "toolchains");
const cacheFolder = ({ env }: Services): string => join(env.home, "conda");

async function micromamba(services: Services, args: string[], signal?: AbortSignal): Promise<string> {
  const { variables, sandbox } = services.config.current;
  const cache = cacheFolder(services);
  const options = {
    signal,
    timeout: Math.ceil(sandbox.maxSetupMinutes * 60_000),
    maxBuffer: 64 * MIB,
    env: { ...process.env, ...variables, MAMBA_ROOT_PREFIX: cache, CONDA_PKGS_DIRS: join(cache, "pkgs") },
  };
  const { stdout } = await promisify(execFile)("micromamba", args, options).catch((error) => {
    signal?.throwIfAborted();
    const output = `${error.stderr}`.trim().slice(-500);
    throw new AppError(
      "unavailable",
      error.killed ? "It passed sandbox.maxSetupMinutes." : output || "micromamba failed.",
    );
  });
  return stdout;
}

const FROM_CONDA_FORGE = ["--override-channels", "--channel", "conda-forge"];

async function listVersions(services: Services, name: string, signal: AbortSignal): Promise<string[]> {
  const output = await micromamba(services, ["search", "--json", ...FROM_CONDA_FORGE, name], signal);
  const { result }: { result: { pkgs?: { version: string }[] } } = JSON.parse(output);
  return [...new Set(result.pkgs?.map(({ version }) => version))];
}

/** Links the programs that these packages own into the folder that goes on PATH. */
function linkCommands(folder: string, packages: string[]): void {
  const commands = join(folder, COMMANDS);
  mkdirSync(commands);
  const records = readdirSync(join(folder, "conda-meta")).filter((file) =>
    packages.includes(file.replace(/(-[^-]+){2}\.json$/, "")),
  );
  const files = records.flatMap<string>(
    (file) => JSON.parse(readFileSync(join(folder, "conda-meta", file), "utf8")).files,
  );
  for (const path of new Set(files.filter((file) => /^bin\/[^/]+$/.test(file))))
    symlinkSync(`../${path}`, join(commands, basename(path)));
  // Ruby builds native gems with the compiler that built it, under conda-forge's names.
  for (const name of packages.includes("ruby") ? ["cc", "gcc", "c++", "g++", "ar", "ld", "nm", "ranlib", "strip"] : [])
    symlinkSync(`/usr/bin/${name}`, join(commands, `${machine()}-conda-linux-gnu-${name}`));
}

async function install(services: Services, tool: Tool, folder: string, signal: AbortSignal): Promise<string> {
  const recipe = recipeFor(tool.name);
  const version = pickVersion(await listVersions(services, recipe.package, signal), tool.range, tool.prefer);
  if (!version) throw new AppError("not_found", `conda-forge has no package named ${recipe.package}.`);
  discardFolder(services.env, folder);
  await micromamba(
    services,
    [
      ...["create", "--yes", "--quiet", "--prefix", folder, "--relocate-prefix", `${TOOLCHAINS}/${tool.name}`],
      ...["--skip-run-link-scripts", "--no-pyc", ...(recipe.alone ? ["--no-deps"] : [])],
      ...[...FROM_CONDA_FORGE, `${recipe.package}==${version}`],
    ],
    signal,
  );
  linkCommands(folder, [recipe.package, ...(recipe.companions ?? [])]);
  return version;
}

/** Removes the toolchains that no run has used for a month. The cache goes too, as their files are links into it. */
function removeUnused(services: Services): void {
  const parent = toolchainsFolder(services);
  const unused = (existsSync(parent) ? readdirSync(parent) : [])
    .map((name) => join(parent, name))
    .filter((folder) => existsSync(markerPath(folder)) && Date.now() - statSync(markerPath(folder)).mtimeMs > KEEP_MS);
  for (const folder of unused) discardFolder(services.env, folder);
  if (unused.length > 0) discardFolder(services.env, cacheFolder(services));
}

function folderOf(services: Services, { name, range, prefer }: Tool): string {
  return join(toolchainsFolder(services), `${name}-${hash("sha256", `${range} ${prefer}`).slice(0, 12)}`);
}

/** Returns the version that this node has for a tool, if it has installed one. */
export function installedVersion(services: Services, tool: Tool): string | undefined {
  const marker = markerPath(folderOf(services, tool));
  return existsSync(marker) ? readFileSync(marker, "utf8") : undefined;
}

/** Returns the toolchain for a tool, and installs it first if this node does not have it. */
export async function provideToolchain(
  services: Services,
  tool: Tool,
  signal: AbortSignal,
  onInstall: () => Promise<void>,
): Promise<Toolchain> {
  const folder = folderOf(services, tool);
  if (!existsSync(markerPath(folder))) {
    if (!findProgram("micromamba")) throw new AppError("setup", NO_MICROMAMBA);
    await onInstall();
    // Installs share one package cache, so they take turns.
    const release = await acquireFolder(cacheFolder(services), signal);
    try {
      if (!existsSync(markerPath(folder))) {
        removeUnused(services);
        writeFileSync(markerPath(folder), await install(services, tool, folder, signal));
      }
    } finally {
      release();
    }
  }
  markUsed(folder);
  return { name: tool.name, folder, version: readFileSync(markerPath(folder), "utf8") };
}
