// What a run's sandbox holds: its system, its checkouts and home, the server's additions and its variables.

import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { builtPath, type Env } from "#core/env.ts";
import { SMALL_NODE } from "#core/small-node.ts";
import { bindMounts, type Confinement, NODE_PREFIX, nodeFolders } from "./bubblewrap.ts";
import { COMMAND_VARIABLES, PROXY_SOCKET } from "./exec/protocol.ts";
import { hostSystemMounts, SYSTEM_PATH } from "./host-system.ts";
import { isRoot, NOBODY, reclaimFolder } from "./ids.ts";
import { findProgram } from "./programs.ts";
import { readLayers } from "./root/layers.ts";
import { hostNode, LENT_PROGRAMS, lendNode, lendToImage } from "./root/lent-programs.ts";
import { makeOwnedFolder } from "./root/overlay.ts";
import { readSystem, type System } from "./root/systems.ts";
import { prepareRoot, type RootSpec } from "./root/writable-root.ts";

export const HOME = "/home/agent";
/** Returns the home folder that goes with the checkout at this path. */
export const homeOf = (checkout: string): string => (checkout === WORKSPACE ? HOME : `/home${checkout}`);
export const ROOT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const EXEC_SERVER = "/opt/switchboard/exec.cjs";

export interface SandboxSpec {
  /** The host folder that holds this sandbox's checkout, home and socket. */
  folder: string;
  /** The default base, for a writable root. Without it, the sandbox has the host's read-only system. */
  base?: System;
  /** The folders of other workspaces whose checkouts and homes to mount, keyed by the checkout's path in the sandbox. */
  checkouts?: Record<string, string>;
  /** Extra host folders to mount read-only, keyed by their path in the sandbox. */
  readOnly: Record<string, string>;
  env: Record<string, string>;
  /** Host folders to mount at the same path, with their programs on PATH. */
  toolchains: string[];
  /** Folders in the sandbox that come first on PATH. */
  path?: string[];
  /** The ports of the host's loopback that the sandbox may reach, each as `host:port`. */
  hostPorts: string[];
}

export const socketFolder = (folder: string): string => join(folder, "run");

export function makeFolders(folder: string): void {
  mkdirSync(socketFolder(folder), { recursive: true });
  chmodSync(socketFolder(folder), 0o755);
  for (const name of ["tree", "home", "scratch"]) {
    const path = makeOwnedFolder(join(folder, name));
    reclaimFolder(path);
    // A command may have locked the sandbox's user out.
    if ((statSync(path).mode & 0o755) !== 0o755) chmodSync(path, 0o755);
  }
}

/** The parts of a sandbox that depend on its kind of system. */
type Layout = Omit<Confinement, "cwd" | "command"> & { path: string[]; node: string[] };
type Mounts = Pick<RootSpec, "writable" | "readOnly">;

function onHostSystem(env: Env, { folder }: SandboxSpec, { writable, readOnly }: Mounts): Layout {
  const [uid, gid] = isRoot ? [NOBODY, NOBODY] : [process.getuid?.(), process.getgid?.()];
  const files = {
    passwd: `agent:x:${uid}:${gid}::${HOME}:/bin/bash\n`,
    group: `agent:x:${gid}:\n`,
    hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
  };
  const ownFiles = Object.entries(files).flatMap(([name, content]) => {
    writeFileSync(join(folder, name), content);
    return ["--ro-bind", join(folder, name), `/etc/${name}`];
  });
  const readOnlyMounts = Object.entries({ ...readOnly, ...lendNode(folder) }).flatMap(([inside, outside]) => {
    const stats = statSync(outside, { throwIfNoEntry: false });
    // The host's /usr is read-only, so nothing new can be mounted in it.
    if (!stats || (inside.startsWith("/usr/") && !existsSync(inside))) return [];
    return [...(stats.isDirectory() ? ["--dir", inside] : []), ...bindMounts("--ro-bind", { [inside]: outside })];
  });
  return {
    mounts: [
      ...hostSystemMounts(env),
      ...ownFiles,
      ...Object.entries(writable).flatMap(([inside, from]) => ["--bind", join(from.folder, from.part), inside]),
      ...readOnlyMounts,
    ],
    env: { USER: "agent" },
    // The host's own Node may be old, and the agent cannot replace it.
    path: [LENT_PROGRAMS, SYSTEM_PATH],
    node: [`${NODE_PREFIX}/bin/node`],
  };
}

function onWritableRoot(folder: string, base: System, { writable, readOnly }: Mounts): Layout {
  const { image } = readLayers(folder);
  const system = (image && readSystem(image)) || base;
  const node = hostNode();
  const lent = system === base ? lendNode(folder) : lendToImage(folder, base);
  const { PATH: imagePath, HOME: _imageHome, ...variables } = system.variables;
  return {
    ...prepareRoot({ folder, system, writable, readOnly: { ...readOnly, ...node.readOnly, ...lent } }),
    env: { USER: "root", DEBIAN_FRONTEND: "noninteractive", PIP_ROOT_USER_ACTION: "ignore", ...variables },
    path: [...(imagePath ? [imagePath] : []), ROOT_PATH, LENT_PROGRAMS],
    node: node.command,
  };
}

/** Returns the mount that gives a sandbox one of the server's programs. It is empty if the server has none. */
export function programMount(name: string): Record<string, string> {
  const program = findProgram(name);
  return program ? { [`/opt/bin/${name}`]: program } : {};
}

/** Returns how to start a sandbox. Call it just before each start, because it also prepares the sandbox's root. */
export function buildConfinement(env: Env, spec: SandboxSpec): Confinement {
  const { folder, base, toolchains } = spec;
  const checkouts = Object.entries({ [WORKSPACE]: folder, ...spec.checkouts });
  const mounts: Mounts = {
    writable: Object.fromEntries(
      checkouts.flatMap(([inside, owner]) => [
        [inside, { folder: owner, part: "tree" }],
        [homeOf(inside), { folder: owner, part: "home" }],
      ]),
    ),
    readOnly: {
      ...nodeFolders(["bin", "lib", "include"]),
      ...Object.fromEntries(toolchains.map((toolchain) => [toolchain, toolchain])),
      ...programMount("rg"),
      ...programMount("git-lfs"),
      [EXEC_SERVER]: builtPath(env.root, "exec.cjs"),
      [dirname(PROXY_SOCKET)]: socketFolder(folder),
      ...spec.readOnly,
    },
  };
  const { path, node, ...layout } = base ? onWritableRoot(folder, base, mounts) : onHostSystem(env, spec, mounts);
  const programs = toolchains.map((folder) => (existsSync(join(folder, "bin")) ? join(folder, "bin") : folder));
  // The exec server and the programs that start it run with these, so they hold nothing from a repo or an image.
  const ownVariables = {
    PATH: `${ROOT_PATH}:${LENT_PROGRAMS}`,
    HOME,
    LANG: "C.UTF-8",
    TERM: "dumb",
    PAGER: "cat",
    // Global installs go where they can be written, and native modules find Node's headers without a download.
    npm_config_prefix: `${HOME}/.local`,
    npm_package_config_node_gyp_nodedir: NODE_PREFIX,
  };
  const PATH = [...(spec.path ?? []), `${HOME}/.local/bin`, ...programs, ...path, "/opt/bin"].join(":");
  return {
    ...layout,
    cwd: WORKSPACE,
    // In the exec server, proxy settings would cost 4 MB and NODE_OPTIONS could break it.
    env: { ...ownVariables, [COMMAND_VARIABLES]: JSON.stringify({ ...layout.env, PATH, ...spec.env }) },
    command: [...node, ...SMALL_NODE, "--expose-gc", EXEC_SERVER, ...spec.hostPorts],
  };
}
