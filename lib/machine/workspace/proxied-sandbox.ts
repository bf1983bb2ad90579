import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { EgressAccess } from "#machine/egress/policy.ts";
import { forwardProxyRequest, handleConnect } from "#machine/egress/proxy.ts";
import { sendFailure } from "#machine/egress/relay.ts";
import { egressSettings } from "#machine/egress/sandbox-settings.ts";
import type { Environment } from "#machine/environment/environment.ts";
import { followFolderScript, withToolchainsOf } from "#machine/environment/other-repos.ts";
import { languageMounts } from "#machine/environment/toolchains/catalog.ts";
import { toolchainProblem } from "#machine/environment/toolchains.ts";
import { provideTrustedCopies } from "#machine/environment/trusted-copies.ts";
import { type GitAccess, serveGit } from "#machine/git/proxy.ts";
import { buildConfinement, type SandboxSpec, socketFolder } from "#machine/sandbox/layout.ts";
import { listenOnSocket } from "#machine/sandbox/proxy-socket.ts";
import { TopLayer } from "#machine/sandbox/root/mount-points.ts";
import { Sandbox } from "#machine/sandbox/sandbox.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { MIRROR } from "./checkout.ts";
import { writeGitSettings } from "./git-settings.ts";

const BASH_ENV = "/opt/switchboard/bashrc";

interface SandboxOptions {
  folder: string;
  environment: Environment;
  git: GitAccess;
  /** Returns the other repos that the git proxy serves. */
  otherRemotes?(): GitAccess[];
  egress: EgressAccess;
  env: Record<string, string>;
  readOnly?: Record<string, string>;
  /** The workspace folders of the thread's other repos, with their environments. */
  others?: { folder: string; environment: Environment }[];
}

export interface ProxiedSandbox {
  sandbox: Sandbox;
  close(): Promise<void>;
}

/** Starts a sandbox on a checkout, and serves the git proxy and the egress proxy on its socket. */
export async function openProxiedSandbox(
  services: Services,
  { folder, environment: own, git, otherRemotes, egress, env, readOnly, others = [] }: SandboxOptions,
): Promise<ProxiedSandbox> {
  const otherEnvironments = others.map((other) => other.environment);
  const environment = withToolchainsOf(own, otherEnvironments);
  const checkouts = [{ folder, environment }, ...others];
  const { toolchains, variables } = environment;
  const problem = toolchains.map((path) => toolchainProblem(services, path)).find(Boolean);
  if (problem) throw new AppError("setup", problem);
  const network = await egressSettings(services, { toolchains, mounts: languageMounts(environment.mounts) });
  const hasOthers = others.length > 0;
  if (hasOthers) writeFileSync(join(folder, "bashrc"), followFolderScript(own, otherEnvironments));
  const spec: SandboxSpec = {
    folder,
    base: systemOf(services).base,
    checkouts: Object.fromEntries(checkouts.map((each) => [each.environment.root, each.folder])),
    toolchains,
    path: environment.path,
    hostPorts: network.hostPorts,
    readOnly: {
      ...readOnly,
      ...environment.mounts,
      ...network.readOnly,
      [MIRROR]: git.mirror.folder,
      "/etc/gitconfig": writeGitSettings(folder),
      ...(hasOthers && { [BASH_ENV]: join(folder, "bashrc") }),
    },
    env: { ...network.env, ...env, ...variables, ...(hasOthers && { BASH_ENV }) },
  };
  for (const home of checkouts.map((each) => new TopLayer(join(each.folder, "home"))))
    for (const [name, text] of Object.entries(network.homeFiles)) home.writeFile(`/${name}`, text);

  const access = { ...egress, findMoreRegistries: () => provideTrustedCopies(services, sandbox) };
  const proxySocket = await listenOnSocket(socketFolder(folder));
  proxySocket.server.on("connect", (request, socket, head) => handleConnect(services, access, request, socket, head));
  proxySocket.server.on("request", async (request, response) => {
    try {
      if (!(await serveGit(services, [git, ...(otherRemotes?.() ?? [])], request, response)))
        await forwardProxyRequest(services, access, request, response);
    } catch (error) {
      sendFailure(response, error);
    }
  });
  const limits = { ...services.config.current.sandbox, disk: services.env.home };
  const sandbox = new Sandbox(() => buildConfinement(services.env, spec), limits);
  // A sandbox that needs layers starts with its first call, because they may not be ready yet.
  if (!environment.setup && !environment.image) sandbox.start();
  return { sandbox, close: () => sandbox.close().finally(proxySocket.close) };
}
