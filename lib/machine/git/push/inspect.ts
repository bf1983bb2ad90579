import { rm } from "node:fs/promises";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { ensureLfsObject, lfsObjectPath, MAX_POINTER_BYTES, parsePointer } from "../lfs/store.ts";
import { fetchCommit, type Mirror } from "../mirror.ts";
import type { Submodule } from "../submodules.ts";
import { listPushedFiles, type PushedFile, readPushedFiles } from "./files.ts";
import type { PushedObjects } from "./quarantine.ts";
import { explainSecrets, scanForSecrets } from "./secrets.ts";

/** A push that is refused because of what it holds. */
export class PushRefusal extends AppError {
  /** The fingerprints of the secrets in it, which a person can allow. */
  readonly secrets?: string[];

  constructor(reason: string, secrets?: string[]) {
    super("forbidden", reason);
    this.secrets = secrets;
  }
}

export interface IncomingPush extends PushedObjects {
  mirror: Mirror;
  threadId: string;
  submodules: readonly Submodule[];
  tip: string;
  signal: AbortSignal;
}

async function refuseSecrets(services: Services, push: IncomingPush, files: PushedFile[]): Promise<void> {
  const { threadId } = push;
  const thread = await services.db.thread.findUnique({ where: { id: threadId }, select: { allowedSecrets: true } });
  const allowed = thread?.allowedSecrets ?? [];
  const findings = await scanForSecrets(services, { ...push, files, allowed });
  if (findings.length === 0) return;
  // Every sandbox of the repo can read the mirror's LFS files. git sends one again with the next push that needs it.
  for (const { lfsId } of findings) if (lfsId) await rm(lfsObjectPath(push.mirror, lfsId), { force: true });
  const fingerprints = findings.map(({ fingerprint }) => fingerprint);
  throw new PushRefusal(explainSecrets(findings, threadId), fingerprints);
}

/** A commit that was made inside a submodule's folder exists only in the sandbox, so nobody else could check it out. */
async function refuseLostSubmodules(services: Services, push: IncomingPush, files: PushedFile[]): Promise<void> {
  const newest = new Map(files.filter(({ isSubmodule }) => isSubmodule).map(({ path, id }) => [path, id]));
  for (const { path, mirror } of push.submodules) {
    const commit = newest.get(path);
    if (!commit || !mirror) continue;
    await fetchCommit(services, mirror, commit, push.signal).catch(() => {
      throw new PushRefusal(
        `Nothing was pushed, because the submodule ${path} would point to ${commit.slice(0, 7)}, a commit that its repo does not have. Push that commit to its own repo first, or point the submodule back.`,
      );
    });
  }
}

async function requireLfsObjects(services: Services, push: IncomingPush, files: PushedFile[]): Promise<string[]> {
  const oids = new Set<string>();
  for await (const { path, bytes } of readPushedFiles(push.read, files, MAX_POINTER_BYTES)) {
    const object = bytes && parsePointer(bytes);
    if (!object) continue;
    if (!(await ensureLfsObject(services, push.mirror, object, push.signal)))
      throw new PushRefusal(
        `Nothing was pushed, because ${path} is a Git LFS pointer whose content was not sent. Run \`git lfs push --object-id origin ${object.oid}\`, and push again. If the content is lost, make the file again and amend the commit.`,
      );
    oids.add(object.oid);
  }
  return [...oids];
}

/** Throws a `PushRefusal` if a push adds a secret or is not whole. Returns the ids of the LFS objects that it needs. */
export async function inspectPush(services: Services, push: IncomingPush): Promise<string[]> {
  const files = await listPushedFiles(push.read, push.tip);
  await refuseSecrets(services, push, files);
  await refuseLostSubmodules(services, push, files);
  return requireLfsObjects(services, push, files);
}
