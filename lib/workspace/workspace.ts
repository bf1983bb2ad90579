import { Fault, messageOf } from "#core/errors.ts";
import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#git/mirror.ts";
import { type GitAccess, serveGit } from "#git/proxy.ts";
import { confinementOf, makeFolders, socketFolder } from "#sandbox/layout.ts";
import { Sandbox } from "#sandbox/sandbox.ts";
import { listenOnSocket } from "#sandbox/way-out.ts";
import { checkOut, MIRROR } from "./checkout.ts";
import { discardFolder, workspaceFolder } from "./folders.ts";
import { gitVariables, writeGitSettings } from "./git-settings.ts";

/** Something that a wall stopped, which the gate could not have seen coming. */
export interface WallRefusal {
  rule: string;
  reason: string;
  host?: string;
}

export interface Workspace {
  mirror: Mirror;
  /** Resolves once the checkout is made. That goes on while the first model call is in flight. */
  sandbox: Promise<Sandbox>;
  /** What the model must be told, if the workspace is not as its earlier turns left it. Never rejects. */
  notice: Promise<string | undefined>;
  /** Set by the gate while a call runs, so that a refusal lands on the call that caused it. */
  onRefused?: (refusal: WallRefusal) => void;
}

declare module "#core/live-run.ts" {
  interface LiveRun {
    workspace?: Workspace;
  }
}

declare module "#core/feature.ts" {
  interface Feature {
    /** Host folders that this run's sandbox may read, by where they appear inside: somewhere under /opt. */
    mounts?(services: Services, run: LiveRun): Promise<Record<string, string>> | Record<string, string>;
  }
}

/** A writer gets its thread's workspace. A reader gets a copy of its own, at `ref` if there is one. */
export function openWorkspace(
  services: Services,
  run: LiveRun,
  mirror: Mirror,
  ref: string | null,
  history: string = run.parentId ? run.id : run.threadId,
): Workspace {
  if (services.sandboxProblem) throw new Fault("setup", services.sandboxProblem);
  const writes = run.preset.identity === "write";
  const folder = workspaceFolder(services.env, writes ? history : run.id);
  const branch = writes ? run.branch : null;
  const access: GitAccess = {
    mirror,
    branch,
    onRefused: (reason) => workspace.onRefused?.({ rule: "git-proxy", reason }),
    beforePush: () => run.record(),
  };

  async function prepare(): Promise<Sandbox> {
    const began = performance.now();
    makeFolders(folder);
    if (!writes) run.onClose(() => discardFolder(services.env, folder));
    const wayOut = await listenOnSocket(socketFolder(folder));
    run.onClose(wayOut.close);
    wayOut.server.on("request", (request, response) => {
      const refuse = (status: number, reason: string): unknown =>
        response.headersSent
          ? response.destroy()
          : response.writeHead(status, { "content-type": "text/plain" }).end(`${reason}\n`);
      serveGit(services, access, request, response).then(
        (served) => served || refuse(403, "The sandbox can reach only its own repo."),
        (error) => refuse(400, messageOf(error)),
      );
    });

    const mounts = await Promise.all(services.features.map((feature) => feature.mounts?.(services, run)));
    const readOnly = {
      ...Object.assign({}, ...mounts),
      [MIRROR]: mirror.folder,
      "/etc/gitconfig": writeGitSettings(folder),
    };
    const sandbox = new Sandbox(
      confinementOf(services.env, { folder, readOnly, env: gitVariables(run) }),
      services.config.current.sandbox,
    );
    run.onClose(() => sandbox.close());
    const start = ref ?? mirror.refs.get(`refs/heads/${run.branch}`) ?? mirror.head;
    const head = await checkOut(sandbox, { folder, mirror, branch, start });
    await run.record({ type: "workspace", ms: Math.round(performance.now() - began), head });
    return sandbox;
  }

  const workspace: Workspace = { mirror, sandbox: prepare(), notice: Promise.resolve(undefined) };
  workspace.sandbox.catch((error) => run.fail(messageOf(error)));
  return workspace;
}

export function sandboxOf(run: LiveRun): Promise<Sandbox> {
  if (!run.workspace) throw new Fault("forbidden", "This run has no workspace.");
  return run.workspace.sandbox;
}
