// Programs that every sandbox has, whatever its system holds. They come late on PATH, so a system's own copy wins.
import {
  closeSync,
  existsSync,
  globSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { NODE_PREFIX } from "../bubblewrap.ts";
import { findProgram } from "../programs.ts";
import type { System } from "./systems.ts";

export const LENT_PROGRAMS = "/opt/switchboard/bin";
const HOST_LIBRARIES = "/opt/switchboard/lib";
const BASE = "/opt/switchboard/base";
const NODE = `${NODE_PREFIX}/bin/node`;

/** What the tools and a set-up's own steps run, apart from git and Node. */
const NEEDED_PROGRAMS = [
  ...["bash", "cat", "cp", "curl", "env", "find", "grep", "head", "ls", "mkdir", "mkfifo", "mv", "rm", "sed"],
  ...["sort", "tail", "test", "tr", "xargs"],
];

let loader: string | undefined;

/** Returns the host's dynamic loader, which lies among the libraries that the server's Node uses. */
function hostLoader(): string {
  loader ??= /\/\S*\/ld-[^/\s]*\.so[.\d]*$/m.exec(readFileSync("/proc/self/maps", "utf8"))?.[0] ?? "";
  return loader;
}

function withHostLibraries(program: string): string[] {
  if (!hostLoader()) return [program];
  return [join(HOST_LIBRARIES, basename(hostLoader())), "--library-path", HOST_LIBRARIES, program];
}

/** Whether a program needs shared libraries. It then names their loader near the start of its file. */
function isDynamic(program: string): boolean {
  const start = Buffer.alloc(4096);
  const descriptor = openSync(program, "r");
  readSync(descriptor, start);
  closeSync(descriptor);
  return start.includes("/ld-");
}

/** Returns how to run the server's Node with the host's libraries, which works on any system, even a damaged one. */
export function hostNode(): { command: string[]; readOnly: Record<string, string> } {
  return {
    command: withHostLibraries(NODE),
    readOnly: hostLoader() ? { [HOST_LIBRARIES]: dirname(hostLoader()) } : {},
  };
}

function writeWrapper(path: string, command: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${command} "$@"\n`, { mode: 0o755 });
}

/** Links only these programs, because Node's own folder may hold others, such as an openssl that hides the system's. */
function linkNode(folder: string, names: string[]): void {
  mkdirSync(folder, { recursive: true });
  for (const name of names.filter((name) => existsSync(join(dirname(process.execPath), name))))
    symlinkSync(`${NODE_PREFIX}/bin/${name}`, join(folder, name));
}

/** Returns the read-only mount that lends Node to a sandbox on the host's system or on the default base. */
export function lendNode(sandboxFolder: string): Record<string, string> {
  const folder = join(sandboxFolder, "programs");
  if (!existsSync(folder)) linkNode(folder, ["node", "npm", "npx", "corepack"]);
  return { [LENT_PROGRAMS]: folder };
}

/** Returns the read-only mounts that lend an image what the tools need, since many images have no bash or git. */
export function lendToImage(sandboxFolder: string, base: System): Record<string, string> {
  const folder = join(sandboxFolder, "image-programs");
  if (!existsSync(folder)) {
    const [baseLoader = ""] = globSync("usr/lib/*-linux-gnu*/ld-linux*", { cwd: base.root });
    const fromBase = `exec ${BASE}/${baseLoader} --library-path ${BASE}/${dirname(baseLoader)} ${BASE}/usr`;
    linkNode(folder, ["npm", "npx", "corepack"]);
    writeWrapper(join(folder, "node"), `exec ${hostNode().command.join(" ")}`);
    for (const name of ["rg", "git-lfs"]) {
      const program = findProgram(name);
      if (program && isDynamic(program))
        writeWrapper(join(folder, name), `exec ${withHostLibraries(`/opt/bin/${name}`).join(" ")}`);
    }
    for (const name of NEEDED_PROGRAMS) writeWrapper(join(folder, name), `${fromBase}/bin/${name}`);
    const gitPrograms = `GIT_EXEC_PATH=${LENT_PROGRAMS}/git-core GIT_TEMPLATE_DIR=${BASE}/usr/share/git-core/templates`;
    for (const name of ["git", "git-core/git"])
      writeWrapper(join(folder, name), `export ${gitPrograms}\n${fromBase}/bin/git`);
    for (const name of ["git-core/git-remote-http", "git-core/git-remote-https"])
      writeWrapper(join(folder, name), `${fromBase}/lib/${name}`);
  }
  return { [LENT_PROGRAMS]: folder, [BASE]: base.root };
}
