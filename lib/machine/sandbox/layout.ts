import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { Env } from "#core/env.ts";
import { builtPath } from "#core/env.ts";
import {
  type Confinement,
  findProgram,
  isRoot,
  NOBODY,
  NODE_PREFIX,
  nodeMounts,
  systemMounts,
  tmpfs,
} from "./bubblewrap.ts";
import { COMMAND_VARIABLES, PROXY_SOCKET } from "./exec/protocol.ts";
import { SYSTEM_FOLDERS } from "./probe.ts";

export const HOME = "/home/agent";
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
/** Node flags that save memory. Every run has an exec server, and it only relays bytes. */
const SMALL_NODE = [
  "--disable-sigusr1",
  "--max-semi-space-size=1",
  "--single-threaded",
  "--v8-pool-size=1",
  "--no-opt",
];

const EXEC_SERVER = "/opt/switchboard/exec.cjs";

const TMP_BYTES = 1024 ** 3;

/** What the system's programs need from /etc. */
const SYSTEM_FILES = [
  "/etc/alternatives",
  "/etc/ld.so.cache",
  "/etc/ssl/certs",
  "/etc/pki/tls/certs",
  "/etc/pki/ca-trust",
  "/etc/os-release",
  "/etc/fonts",
  "/etc/protocols",
  "/etc/services",
  "/etc/ssl/openssl.cnf",
];

/**
 * Debian keeps parts of Java and Maven in /etc. Only these are mounted, because other files there may hold credentials.
 */
function javaFiles(): string[] {
  const versions = readdirSync("/etc").filter((name) => name.startsWith("java-"));
  return [
    ...versions.flatMap((name) => [`/etc/${name}/security`, `/etc/${name}/logging.properties`]),
    "/etc/maven/m2.conf",
    "/etc/maven/logging",
  ];
}

export interface SandboxSpec {
  /** The host folder that holds this sandbox's checkout, home and socket. */
  folder: string;
  /** Extra host folders to mount read-only, keyed by their path in the sandbox. */
  readOnly: Record<string, string>;
  env: Record<string, string>;
  /** Host folders to mount at the same path, with their programs on PATH. */
  toolchains: string[];
  /** The ports of the host's loopback that the sandbox may reach, each as `host:port`. */
  hostPorts: string[];
}

export const socketFolder = (folder: string): string => join(folder, "run");

export function makeFolders(folder: string): void {
  for (const name of ["tree", "home", "scratch", "run"]) {
    const path = join(folder, name);
    mkdirSync(path, { recursive: true });
    chmodSync(path, 0o755);
    if (isRoot && name !== "run") chownSync(path, NOBODY, NOBODY);
  }
  const [uid, gid] = isRoot ? [NOBODY, NOBODY] : [process.getuid?.(), process.getgid?.()];
  writeFileSync(join(folder, "passwd"), `agent:x:${uid}:${gid}::${HOME}:/bin/bash\n`);
  writeFileSync(join(folder, "group"), `agent:x:${gid}:\n`);
  writeFileSync(join(folder, "hosts"), "127.0.0.1 localhost sandbox\n::1 localhost\n");
}

/** Hides the private folders under /usr: settings, and this deployment if it is installed there. */
function coverPrivateFolders({ home, root, configFile }: Env): string[] {
  const folders = ["/usr/etc", "/usr/local/etc", home, root, dirname(configFile)]
    .filter(existsSync)
    .map((path) => realpathSync(path));
  return [...new Set(folders)].filter((path) => path.startsWith("/usr/")).flatMap((path) => ["--tmpfs", path]);
}

/** Returns the mounts of every sandbox that has a shell: the system's programs and a /tmp. */
export function baseMounts(env: Env): string[] {
  return [
    ...systemMounts([...SYSTEM_FOLDERS, ...SYSTEM_FILES, ...javaFiles()]),
    ...coverPrivateFolders(env),
    ...tmpfs("/tmp", TMP_BYTES),
  ];
}

export function bindMounts(kind: "--bind" | "--ro-bind", paths: Record<string, string> = {}): string[] {
  return Object.entries(paths).flatMap(([inside, outside]) => [kind, outside, inside]);
}

export function buildConfinement(env: Env, spec: SandboxSpec): Confinement {
  const rg = findProgram("rg");
  const readOnly = {
    ...Object.fromEntries(["passwd", "group", "hosts"].map((name) => [`/etc/${name}`, join(spec.folder, name)])),
    ...(rg && { "/opt/bin/rg": rg }),
    [EXEC_SERVER]: builtPath(env.root, "exec.js"),
    [dirname(PROXY_SOCKET)]: socketFolder(spec.folder),
    ...spec.readOnly,
  };
  const programs = spec.toolchains.map((folder) => (existsSync(join(folder, "bin")) ? join(folder, "bin") : folder));
  return {
    mounts: [
      ...baseMounts(env),
      ...nodeMounts(["bin", "lib", "include"]),
      ...bindMounts("--bind", { [WORKSPACE]: join(spec.folder, "tree"), [HOME]: join(spec.folder, "home") }),
      ...spec.toolchains.flatMap((folder) => ["--dir", folder, "--ro-bind", folder, folder]),
      ...bindMounts("--ro-bind", readOnly),
    ],
    cwd: WORKSPACE,
    env: {
      PATH: [...programs, `${NODE_PREFIX}/bin`, "/opt/bin", SYSTEM_PATH, `${HOME}/.local/bin`].join(":"),
      HOME,
      USER: "agent",
      LANG: "C.UTF-8",
      TERM: "dumb",
      PAGER: "cat",
      // Global installs go where they can be written, and native modules find Node's headers without a download.
      npm_config_prefix: `${HOME}/.local`,
      npm_package_config_node_gyp_nodedir: NODE_PREFIX,
      // These apply only to commands. In the exec server, proxy settings would cost 4 MB and NODE_OPTIONS could break
      // it.
      [COMMAND_VARIABLES]: JSON.stringify(spec.env),
    },
    command: [`${NODE_PREFIX}/bin/node`, ...SMALL_NODE, EXEC_SERVER, ...spec.hostPorts],
  };
}
