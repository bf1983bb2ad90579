// A repo's image is pulled once for each node, and kept among the set-ups' results, so the same housekeeping removes it.
import { join } from "node:path";
import { type Dispatcher, fetch } from "undici";
import { AppError, messageOf } from "#core/errors.ts";
import { note } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { createDispatcher } from "#machine/egress/connect.ts";
import { checkEgress } from "#machine/egress/policy.ts";
import type { Repo } from "#machine/git/repos.ts";
import { parseReference } from "#machine/sandbox/images/reference.ts";
import { type Get, Registry } from "#machine/sandbox/images/registry.ts";
import { unpackImage } from "#machine/sandbox/images/unpack.ts";
import { finishSystem, readSystem } from "#machine/sandbox/root/systems.ts";
import { acquireFolder, discardFolder, listDataFolders, markUsed } from "./folders.ts";
import type { WorkspaceOwner } from "./owner.ts";

/** How long a tag is taken to name the same image, so that most new threads ask no registry. */
const TAG_MS = 3_600_000;

type Puller = Pick<WorkspaceOwner, "signal" | "record">;

const resolvedTags = new Map<string, { folder: string; until: number }>();

/** Returns a `Get` for public addresses, and for private ones that `egress.allow` lists or that `trustedHost` names. */
function checkedGet(
  services: Services,
  trustedHost: string | undefined,
  signal: AbortSignal,
  opened: Dispatcher[],
): Get {
  return async (url, headers) => {
    const request = { headers, signal, redirect: "manual" } as const;
    if (url.host === trustedHost) return fetch(url, request);
    const route = await checkEgress(services, { anyPublic: true }, url);
    if ("reason" in route) throw new AppError("forbidden", route.reason);
    const dispatcher = await createDispatcher(route);
    opened.push(dispatcher);
    return fetch(url, { ...request, dispatcher });
  };
}

async function pull(services: Services, run: Puller, name: string, registry: Registry): Promise<string> {
  const manifest = await registry.readManifest();
  const folder = join(services.env.home, "setups", `image-${manifest.digest.slice(-24)}`);
  const release = await acquireFolder(folder, run.signal);
  try {
    if (readSystem(folder)) return folder;
    await run.record(note(`Downloading the image ${name}.`));
    discardFolder(services.env, folder);
    await unpackImage(registry, manifest, folder);
    finishSystem(folder, { id: manifest.digest, image: name, variables: manifest.variables });
    return folder;
  } catch (error) {
    discardFolder(services.env, folder);
    throw error;
  } finally {
    release();
  }
}

function findPulled({ env }: Services, name: string): string | undefined {
  const images = listDataFolders(env, "setups").filter((folder) => /\/image-\w+$/.test(folder));
  return images.find((folder) => readSystem(folder)?.image === name);
}

async function resolveTag(services: Services, run: Puller, name: string, isTrusted: boolean): Promise<string> {
  const reference = parseReference(name);
  const signal = AbortSignal.any([
    run.signal,
    AbortSignal.timeout(Math.ceil(services.config.current.sandbox.maxSetupMinutes * 60_000)),
  ]);
  const opened: Dispatcher[] = [];
  const get = checkedGet(services, isTrusted ? reference.registry : undefined, signal, opened);
  try {
    return await pull(services, run, name, new Registry(reference, get));
  } catch (error) {
    run.signal.throwIfAborted();
    // An outage of the registry does not stop the threads of a node that has the image.
    const isOutage = !(error instanceof AppError) || error.code === "unavailable";
    const pulled = isOutage && findPulled(services, name);
    if (pulled) return pulled;
    const cause = error instanceof TypeError && error.cause ? error.cause : error;
    throw new AppError("setup", `The image ${name} cannot be used. ${messageOf(cause)}`);
  } finally {
    for (const dispatcher of opened) dispatcher.destroy();
  }
}

/** Returns the folder of a repo's unpacked image, and pulls the image if this node lacks it. */
export async function provideImage(services: Services, run: Puller, repo: Repo, name: string): Promise<string> {
  // A repo's files and its form can be changed by people who may not reach the server's private network.
  const isTrusted = services.config.current.repos[repo.name]?.environment?.image === name;
  const key = `${isTrusted} ${name}`;
  let resolved = resolvedTags.get(key);
  if (!resolved || resolved.until < Date.now() || !readSystem(resolved.folder)) {
    resolved = { folder: await resolveTag(services, run, name, isTrusted), until: Date.now() + TAG_MS };
    resolvedTags.set(key, resolved);
  }
  markUsed(resolved.folder);
  return resolved.folder;
}
