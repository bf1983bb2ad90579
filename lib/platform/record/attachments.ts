import type { AttachmentRef } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { ImageType } from "#core/images.ts";
import type { Image } from "#core/tool.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { prepareImage } from "./prepare-image.ts";

export interface NewAttachment extends Image {
  name: string;
  mime: ImageType;
}

/** Decodes and scales images for `storeAttachments`. It is slow, so call it before the transaction. */
export async function prepareAttachments(images: readonly NewAttachment[] = []): Promise<NewAttachment[]> {
  const prepared = [];
  for (const { name, data } of images)
    prepared.push({ name, ...(await prepareImage(Buffer.from(data, "base64"), name)) });
  return prepared;
}

export async function storeAttachments(
  tx: DbClient,
  prepared: readonly NewAttachment[] = [],
): Promise<AttachmentRef[] | undefined> {
  if (prepared.length === 0) return undefined;
  const rows = prepared.map(({ name, mime, data }) => ({
    id: newId("att"),
    name,
    mime,
    bytes: Buffer.from(data, "base64"),
  }));
  await tx.attachment.createMany({ data: rows });
  return rows.map(({ id, name, mime }) => ({ id, name, mime, prepared: true }));
}

export async function loadImages(db: DbClient, refs: readonly AttachmentRef[] = []): Promise<Image[]> {
  if (refs.length === 0) return [];
  const rows = await db.attachment.findMany({
    where: { id: { in: refs.map(({ id }) => id) } },
    orderBy: { id: "asc" },
  });
  const images = rows.map(({ id, name, mime, bytes }) =>
    refs.some((ref) => ref.id === id && ref.prepared)
      ? { mime, data: Buffer.from(bytes).toString("base64") }
      : // A damaged image is left out, because it would fail every turn of its thread.
        prepareImage(Buffer.from(bytes), name).catch(() => []),
  );
  return (await Promise.all(images)).flat();
}
