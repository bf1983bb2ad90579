// Limits on attached images, shared by the server and the pages.

export const MAX_IMAGES = 8;
/** Providers take 5 MB of base64. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_IMAGE_SIZE = "3.75 MB";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;
export type ImageType = (typeof IMAGE_TYPES)[number];

const SIGNATURES: Record<ImageType, RegExp> = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
};

/** Detects the type from the bytes, because a provider rejects the whole conversation if one image is mislabeled. */
export function imageTypeOf(bytes: Buffer): ImageType | undefined {
  return IMAGE_TYPES.find((type) => SIGNATURES[type].test(bytes.toString("hex", 0, 12)));
}

export const isImageType = (type = ""): boolean => Object.hasOwn(SIGNATURES, type);
