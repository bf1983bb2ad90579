// Stores and lists a run's shared files, its previews and the images that its model saw.
import { newId } from "#core/ids.ts";
import { isImageType } from "#core/images.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { filePath, type Shown, type StoredFile } from "#core/shown.ts";
import type { Image } from "#core/tool.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { AttemptContext } from "./hooks.ts";

export type StoredShare = StoredFile & { caption?: string };
export type ShownColumns = Pick<Run, "id" | "files" | "previewPorts">;
type Addresses = Pick<Services, "urls">;

/** Later images still reach the model, but are not kept for the run's page. */
const MAX_KEPT_FILES = 200;
const PREVIEW_LABEL = /^(\d{1,5})-([a-z\d]+)$/;

export const sharesOf = ({ files }: Pick<Run, "files">): StoredShare[] => files as StoredShare[];

/** Each preview has a host name of its own, so that it shares no cookie or storage with another or with the dashboard. */
export function previewUrl({ urls }: Addresses, runId: string, port: number): string {
  const { protocol, host } = new URL(urls.previews);
  return `${protocol}//${port}-${runId.slice("run_".length)}.${host}/`;
}

/** Returns the preview that a `Host` header names, if it names one. */
export function previewAt({ urls }: Addresses, host = ""): { runId: string; port: number } | undefined {
  const [label = "", ...domain] = host
    .toLowerCase()
    .replace(/\.?(:\d+)?$/, "")
    .split(".");
  const [, port, id] = PREVIEW_LABEL.exec(label) ?? [];
  return id && domain.join(".") === new URL(urls.previews).hostname
    ? { runId: `run_${id}`, port: Number(port) }
    : undefined;
}

export function shownBy(services: Addresses, run: ShownColumns): Shown {
  return {
    files: sharesOf(run).map(({ id, ...file }) => ({ ...file, url: services.urls.public + filePath(run.id, id) })),
    previews: run.previewPorts.map((port) => ({ port, url: previewUrl(services, run.id, port) })),
  };
}

export async function storeFile(
  db: DbClient,
  runId: string,
  name: string,
  mime: string,
  bytes: Buffer,
): Promise<StoredFile> {
  const id = newId("file");
  await db.runFile.createMany({ data: { id, runId, name, mime, bytes: new Uint8Array(bytes) } });
  return { id, name, mime, size: bytes.length };
}

/** Keeps the images that a tool showed the model. The call does not fail if they cannot be stored. */
export async function storeSeenImages({ db, run }: AttemptContext, images: readonly Image[]): Promise<StoredFile[]> {
  const stored: StoredFile[] = [];
  try {
    const room = MAX_KEPT_FILES - (await db.runFile.count({ where: { runId: run.id } }));
    for (const { mime, data } of images.slice(0, Math.max(0, room)))
      if (isImageType(mime))
        stored.push(await storeFile(db, run.id, mime.replace("/", "."), mime, Buffer.from(data, "base64")));
  } catch (error) {
    logError("could not store an image that a model saw")(error);
  }
  return stored;
}
