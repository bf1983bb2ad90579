import { AppError } from "#core/errors.ts";
import type { AttachmentRef } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { imageTypeOf } from "#core/images.ts";
import type { Image } from "#core/tool.ts";
import type { DbClient } from "#platform/db/driver.ts";

export interface NewAttachment extends Image {
  name: string;
}

export async function storeAttachments(
  tx: DbClient,
  images: readonly NewAttachment[],
): Promise<AttachmentRef[] | undefined> {
  if (images.length === 0) return undefined;
  const rows = images.map(({ name, data }) => {
    const bytes = Buffer.from(data, "base64");
    const mime = imageTypeOf(bytes);
    if (!mime) throw new AppError("invalid", `${name} is not a PNG, JPEG, GIF or WebP image.`);
    return { id: newId("att"), name, mime, bytes };
  });
  await tx.attachment.createMany({ data: rows });
  return rows.map(({ id, name, mime }) => ({ id, name, mime }));
}

export async function loadImages(db: DbClient, refs: readonly AttachmentRef[] = []): Promise<Image[]> {
  if (refs.length === 0) return [];
  const rows = await db.attachment.findMany({
    where: { id: { in: refs.map(({ id }) => id) } },
    orderBy: { id: "asc" },
  });
  return rows.map(({ mime, bytes }) => ({ mime, data: Buffer.from(bytes).toString("base64") }));
}
