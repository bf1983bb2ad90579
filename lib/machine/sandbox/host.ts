import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { machine, tmpdir } from "node:os";
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { builtPath } from "#core/env.ts";
import type { Services } from "#core/services.ts";
import { SMALL_NODE } from "#core/small-node.ts";
import { startShell } from "#machine/shells/shell.ts";
import { bindMounts, NODE_PREFIX, nodeFolders, runConfined, systemMounts, tmpfs } from "./bubblewrap.ts";
import type { ExposeRequest, GatewayOptions } from "./gateway/protocol.ts";

/** Only shared libraries are mounted, so that a harness host has no shell or other program to run. */
const LIBRARIES = [
  "/lib",
  "/lib64",
  "/usr/lib64",
  `/usr/lib/${machine()}-linux-gnu`,
  "/usr/lib/ld-linux-aarch64.so.1",
  "/etc/ld.so.cache",
];

const GATEWAY = "/opt/switchboard/gateway.cjs";

/** What a host needs of the server that starts it. `urls.local` is the server's address as the host sees it. */
export interface HostSurroundings extends Pick<Services, "env" | "urls" | "sandboxProblem"> {
  /** Serves a connection from a host. */
  accept?(socket: Socket): void;
}

/** Returns the server's address in a host's own network, which has only 127.0.0.1 and no privileged ports. */
export function serverAddressInHost(local: string): string {
  const port = Number(new URL(local).port);
  return `http://127.0.0.1:${port >= 1024 ? port : 3000}`;
}

export interface HostPaths<File extends string> {
  files: Record<File, string>;
  node: string;
}

export interface HostSpec<File extends string> {
  /** The files and folders that the harness needs, keyed by their name in the sandbox. */
  files: Record<File, string>;
  /** Whether the harness listens on a port that the server connects to. */
  isServer?: boolean;
  launch(places: HostPaths<File>): { command: string[]; env: Record<string, string> };
}

export interface HostProcess {
  child: ChildProcessWithoutNullStreams;
  /** The empty folder that the harness believes it works in. */
  directory: string;
  /** Returns the pid of the harness itself, which is a descendant of bubblewrap. */
  pid(): number;
  /** Returns the port on this machine's loopback that leads to the harness's port. Call it once, with `isServer`. */
  expose(port: number): Promise<number>;
}

function innermost(pid: number, depth: number): number {
  if (depth === 0) return pid;
  try {
    return innermost(Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"), 10) || pid, depth - 1);
  } catch {
    return pid;
  }
}

/**
 * Starts a harness unconfined. A node that cannot start sandboxes has no workspaces, so it serves only runs without
 * one.
 */
function spawnBare<File extends string>({ files, launch }: HostSpec<File>): HostProcess {
  const home = mkdtempSync(join(tmpdir(), "switchboard-host-"));
  const directory = join(home, "workspace");
  mkdirSync(directory);
  const { command, env } = launch({ files, node: process.execPath });
  const [program = "", ...args] = command;
  const child = spawn(program, args, {
    cwd: directory,
    env: { ...env, HOME: home } as unknown as NodeJS.ProcessEnv,
    detached: true,
  });
  child.once("close", () => rmSync(home, { recursive: true, force: true }));
  return { child, directory, pid: () => child.pid ?? 0, expose: async (port) => port };
}

/** Serves the socket that the host's gateway listens on, for as long as the host lives. */
function serveHost(child: ChildProcessWithoutNullStreams, { accept }: HostSurroundings): void {
  child.once("message", (_message, handle) => {
    const listener = handle as Server;
    listener.on("connection", (socket) => (accept ? accept(socket) : socket.destroy()));
    if (child.exitCode === null && child.signalCode === null) child.once("exit", () => listener.close());
    else listener.close();
  });
}

async function exposePort(child: ChildProcessWithoutNullStreams, request: ExposeRequest): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await new Promise((resolve) => child.send(request, listener, {}, resolve));
  listener.close();
  return port;
}

/** Starts a harness where it sees its own files, an empty workspace and the server's port, and nothing else. */
export function spawnHost<File extends string>(spec: HostSpec<File>, server: HostSurroundings): HostProcess {
  if (server.sandboxProblem) return spawnBare(spec);
  const entries = Object.entries<string>(spec.files);
  const files = Object.fromEntries(entries.map(([name]) => [name, `/opt/host/${name}`])) as Record<File, string>;
  const node = `${NODE_PREFIX}/bin/node`;
  const { command, env } = spec.launch({ files, node });
  const { isServer = false } = spec;
  const gateway: GatewayOptions = { serverPort: Number(new URL(server.urls.local).port), command, isServer };
  const confinement = {
    mounts: [
      ...systemMounts(LIBRARIES),
      ...bindMounts("--ro-bind", {
        ...nodeFolders(["bin/node", "lib"]),
        [GATEWAY]: builtPath(server.env.root, "gateway.cjs"),
      }),
      ...entries.flatMap(([name, path]) => ["--ro-bind", path, `/opt/host/${name}`]),
      ...[...tmpfs("/tmp"), ...tmpfs("/home/host"), "--dir", WORKSPACE],
    ],
    cwd: WORKSPACE,
    env: { ...env, HOME: "/home/host" },
    command: [node, ...SMALL_NODE, "--no-warnings", GATEWAY, JSON.stringify(gateway)],
  };
  const child = runConfined(confinement, () => startShell({ ipc: true }));
  serveHost(child, server);
  return {
    child,
    directory: WORKSPACE,
    // bubblewrap starts an init process, which starts the gateway. That becomes the harness, or else starts it.
    pid: () => innermost(child.pid ?? 0, isServer ? 3 : 2),
    expose: (port) => exposePort(child, { port }),
  };
}
