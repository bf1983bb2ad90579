import { chmodSync, chownSync, existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "#core/env.ts";
import { WORKSPACE } from "#core/words.ts";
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
import { PROXY_SOCKET } from "./exec/protocol.ts";
import { SYSTEM_FOLDERS } from "./probe.ts";

const HOME = "/home/agent";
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
];

export interface SandboxSpec {
  /** The host folder that holds this sandbox's checkout, home and socket. */
  folder: string;
  /** More host folders, read-only, by where they appear inside. */
  readOnly: Record<string, string>;
  env: Record<string, string>;
}

export const socketFolder = (folder: string): string => join(folder, "run");

export function makeFolders(folder: string): void {
  for (const name of ["tree", "home", "run"]) {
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

/** Covers what sits among the system's programs but is not one: settings, and a deployment installed under /usr. */
export function coverPrivateFolders({ home, root, configFile }: Env): string[] {
  const folders = ["/usr/etc", "/usr/local/etc", home, root, dirname(configFile)]
    .filter(existsSync)
    .map((path) => realpathSync(path));
  return [...new Set(folders)].filter((path) => path.startsWith("/usr/")).flatMap((path) => ["--tmpfs", path]);
}

export function confinementOf(env: Env, spec: SandboxSpec): Confinement {
  const rg = findProgram("rg");
  const readOnly = {
    ...Object.fromEntries(["passwd", "group", "hosts"].map((name) => [`/etc/${name}`, join(spec.folder, name)])),
    ...(rg && { "/opt/bin/rg": rg }),
    "/opt/switchboard/exec.mjs": join(env.root, "dist/exec/main.js"),
    [dirname(PROXY_SOCKET)]: socketFolder(spec.folder),
    ...spec.readOnly,
  };
  return {
    mounts: [
      ...systemMounts([...SYSTEM_FOLDERS, ...SYSTEM_FILES]),
      ...coverPrivateFolders(env),
      ...nodeMounts(["bin", "lib", "include"]),
      ...Object.entries(readOnly).flatMap(([inside, outside]) => ["--ro-bind", outside, inside]),
      ...["--bind", join(spec.folder, "tree"), WORKSPACE, "--bind", join(spec.folder, "home"), HOME],
      ...tmpfs("/tmp", TMP_BYTES),
    ],
    cwd: WORKSPACE,
    env: {
      PATH: `${NODE_PREFIX}/bin:/opt/bin:/usr/local/bin:/usr/bin:/bin`,
      HOME,
      USER: "agent",
      LANG: "C.UTF-8",
      TERM: "dumb",
      PAGER: "cat",
      ...spec.env,
    },
    command: [`${NODE_PREFIX}/bin/node`, "--disable-sigusr1", "/opt/switchboard/exec.mjs"],
  };
}
