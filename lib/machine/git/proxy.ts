import type { IncomingMessage, ServerResponse } from "node:http";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { PROXY_PORT } from "#machine/sandbox/exec/protocol.ts";
import { credentialsFor } from "./credentials.ts";
import { git, spawnGit } from "./git.ts";
import { LFS_PATH, serveLfs } from "./lfs/serve.ts";
import { uploadLfsObjects } from "./lfs/store.ts";
import { localPathOf, pushLocally } from "./local-push.ts";
import { type Mirror, refreshMirror } from "./mirror.ts";
import { mirrorStoreFor } from "./mirror-store.ts";
import { inspectPush, PushRefusal } from "./push/inspect.ts";
import { admitObjects } from "./push/quarantine.ts";
import { FLUSH, isZeroId, type PushRequest, parsePush, pktLine, pushReport, type RefUpdate } from "./push-request.ts";
import type { Submodule } from "./submodules.ts";

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
/** The URL of the main checkout's `origin` inside every sandbox. */
export const ORIGIN = `${PROXY}/origin.git`;

/** The URL at which a sandbox reaches one of its other repos, or a submodule. */
export function proxyUrlOf({ folder }: Pick<Mirror, "folder">): string {
  return `${PROXY}/${basename(folder)}.git`;
}

export interface GitAccess {
  mirror: Mirror;
  /** The one branch that may be pushed, if any. */
  branch: string | null;
  isSubmodule?: boolean;
  /** The thread that pushes, whose false alarms a person can allow. */
  threadId?: string;
  /** Returns the repo's submodules, which the sandbox may fetch too. */
  submodules?(): Promise<Submodule[]>;
  onRefused(reason: string, secrets?: string[]): void;
  /** Rejects if this worker no longer owns the run, or the requester may not make this update. */
  beforePush(update?: RefUpdate): Promise<void>;
  /** Called with the branch's new tip after each push. */
  onPushed?(commit: string): Promise<void>;
  /** Called after a push to a local repo. If it went to a pending ref, `warning` says how to get the commits. */
  onLocalPush?(warning: string | undefined): Promise<void>;
}

export function checkPush(updates: readonly RefUpdate[], branch: string | null): string | undefined {
  if (branch === null) return "This agent may not push.";
  const other = updates.find(({ ref }) => ref !== `refs/heads/${branch}`);
  if (other)
    return `This run may push only its own branch, ${branch}, not ${other.ref}. Push with: git push origin HEAD:${branch}`;
  if (updates.some(({ to }) => isZeroId(to))) return "This run may not delete a branch.";
  return undefined;
}

function bodyOf(request: IncomingMessage): Readable {
  return request.headers["content-encoding"] === "gzip" ? request.compose(createGunzip()) : request;
}

async function readPush(body: Readable): Promise<{ push: PushRequest; pack: Readable }> {
  let start = Buffer.alloc(0);
  for await (const chunk of body.iterator({ destroyOnReturn: false })) {
    start = Buffer.concat([start, chunk]);
    const push = parsePush(start);
    if (!push) continue;
    const first = start.subarray(push.length);
    const rest = async function* (): AsyncGenerator<Buffer> {
      yield first;
      yield* body;
    };
    return { push, pack: Readable.from(rest()) };
  }
  throw new AppError("invalid", "The push was cut short.");
}

/** Checks a push and stores it in the mirror, then sends it to the real remote with the server's credential. */
async function forward(
  services: Services,
  access: GitAccess,
  update: RefUpdate,
  pack: Readable,
  signal: AbortSignal,
): Promise<void> {
  const { mirror, threadId = "" } = access;
  const { folder, repo } = mirror;
  const { from, to, ref } = update;
  await admitObjects(services, { folder, pack, signal }, async (objects) => {
    await access.beforePush();
    const submodules = (await access.submodules?.()) ?? [];
    const oids = await inspectPush(services, { ...objects, mirror, threadId, submodules, tip: to, signal });
    await uploadLfsObjects(services, mirror, oids, signal).catch((error) => {
      throw new PushRefusal(
        `Nothing was pushed, because the repo's host refused its Git LFS files. ${messageOf(error)}`,
      );
    });
  });
  const env = await credentialsFor(services, repo);
  // The checks above can take a while, and the run may have been taken or stopped meanwhile.
  await access.beforePush(update);
  const path = localPathOf(repo.url);
  let warning: string | undefined;
  if (path) warning = await pushLocally(folder, path, update, signal);
  else {
    const lease = `--force-with-lease=${ref}:${isZeroId(from) ? "" : from}`;
    await git(folder, ["push", "--quiet", "--no-follow-tags", lease, "--", repo.url, `${to}:${ref}`], { env, signal });
  }
  await mirrorStoreFor(folder).setRef(ref, to);
  await access.onPushed?.(to);
  if (path) await access.onLocalPush?.(warning);
}

async function receive(
  services: Services,
  access: GitAccess,
  request: IncomingMessage,
  signal: AbortSignal,
): Promise<string> {
  const { push, pack } = await readPush(bodyOf(request));
  const [update] = push.updates;
  const refusal = update && refusalOf(access, push.updates);
  if (refusal) access.onRefused(refusal);
  if (update && !refusal) {
    const failure = await forward(services, access, update, pack, signal).catch((error) => {
      if (error instanceof PushRefusal) access.onRefused(error.message, error.secrets);
      return messageOf(error);
    });
    return pushReport(push, failure ?? undefined);
  }
  await pack.forEach(() => {});
  // Before a large push, git probes the URL with a request that has no commands.
  return update ? pushReport(push, refusal) : "";
}

/** Finds the repo at an address of the proxy. A submodule can be fetched, and never pushed. */
async function accessAt(remotes: readonly GitAccess[], url: string): Promise<GitAccess | undefined> {
  const checkout = url === ORIGIN ? remotes[0] : remotes.find(({ mirror }) => proxyUrlOf(mirror) === url);
  if (checkout) return checkout;
  for (const { submodules, onRefused } of remotes)
    for (const { mirror } of (await submodules?.()) ?? [])
      if (mirror && proxyUrlOf(mirror) === url)
        return { mirror, branch: null, isSubmodule: true, onRefused, beforePush: async () => {} };
  return undefined;
}

function refusalOf({ branch, isSubmodule }: GitAccess, updates: readonly RefUpdate[]): string | undefined {
  return isSubmodule
    ? "A submodule cannot be pushed from here. Its repo must first be added to the thread, with add_repo."
    : checkPush(updates, branch);
}

/**
 * Serves a sandbox's repos, the main one first: fetches from the mirror, and pushes to one branch. Returns false for
 * other requests.
 */
export async function serveGit(
  services: Services,
  remotes: readonly GitAccess[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<boolean> {
  const [, repoPath, path] = /^(\/\w+\.git)(\/.*)$/.exec(request.url ?? "") ?? [];
  const url = PROXY + repoPath;
  const access = repoPath && (await accessAt(remotes, url));
  if (!access) return false;
  const route = `${request.method} ${path}`;
  // The connection closes when the sandbox's git is killed, for example by a stop or a timeout.
  const closed = new AbortController();
  response.once("close", () => closed.abort());
  const { signal } = closed;
  if (path?.startsWith(`${LFS_PATH}/`)) {
    const requirePush = async (): Promise<void> => {
      const refusal = refusalOf(access, []);
      if (refusal) throw new AppError("forbidden", refusal);
      await access.beforePush();
    };
    await serveLfs(services, { mirror: access.mirror, url, route, requirePush, signal }, request, response);
    return true;
  }

  const service = route.endsWith("upload-pack") ? "upload-pack" : "receive-pack";
  const advertise = route === `GET /info/refs?service=git-${service}`;
  if (!advertise && route !== `POST /git-${service}`) return false;

  const version2 = service === "upload-pack" && request.headers["git-protocol"] === "version=2";
  const env = version2 ? { GIT_PROTOCOL: "version=2" } : undefined;
  const { folder, repo } = access.mirror;
  response.setHeader("content-type", `application/x-git-${service}-${advertise ? "advertisement" : "result"}`);
  if (advertise) {
    await refreshMirror(services, repo, signal);
    const refs = await git(folder, [service, "--stateless-rpc", "--advertise-refs", "."], { env });
    response.end(Buffer.concat([Buffer.from(version2 ? "" : pktLine(`# service=git-${service}\n`) + FLUSH), refs]));
  } else if (service === "receive-pack") {
    response.end(await receive(services, access, request, signal));
  } else {
    const child = spawnGit(folder, [service, "--stateless-rpc", "."], env);
    child.stderr.resume();
    await Promise.all([pipeline(bodyOf(request), child.stdin), pipeline(child.stdout, response)]).finally(() =>
      child.kill(),
    );
  }
  return true;
}
