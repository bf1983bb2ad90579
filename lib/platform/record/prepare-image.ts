import { AppError, messageOf } from "#core/errors.ts";
import { type ImageType, imageTypeOf } from "#core/images.ts";

/** Anthropic refuses a longer side once a conversation has more than 20 images. */
const MAX_SIDE = 2000;
/**
 * An image is sent again with each later step, and providers refuse a request of 20 to 32 MB. They charge by the pixel,
 * so a heavier file tells the model no more.
 */
const MAX_BYTES = 375_000;
const JPEG_QUALITIES = [85, 70, 50];
const MAX_PIXELS = 200_000_000;
const TIMEOUT_SECONDS = 20;

async function fitForProviders(bytes: Buffer, mime: ImageType): Promise<{ mime: ImageType; bytes: Buffer }> {
  const { default: sharp } = await import("sharp");
  sharp.cache(false);
  // Cameras write JPEGs that decode whole but with a warning, so only errors count.
  const options = { failOn: "error", limitInputPixels: MAX_PIXELS, autoOrient: true } as const;
  const source = sharp(bytes, options).timeout({ seconds: TIMEOUT_SECONDS });
  const { width, height, orientation = 1, pages = 1 } = await source.metadata();
  const scaled = source.resize(MAX_SIDE, MAX_SIDE, { fit: "inside", withoutEnlargement: true });
  const isInShape = Math.max(width, height) <= MAX_SIDE && orientation === 1 && pages === 1;
  if (isInShape && bytes.length <= MAX_BYTES) {
    // Only decoding every pixel shows that the file is whole.
    await scaled.raw().toBuffer();
    return { mime, bytes };
  }
  // PNG keeps the text in a screenshot sharp, and so does a JPEG with colour at full resolution.
  const png = mime === "image/jpeg" || isInShape ? undefined : await scaled.clone().png().toBuffer();
  if (png && png.length <= MAX_BYTES) return { mime: "image/png", bytes: png };
  const opaque = scaled.flatten({ background: "white" });
  let jpeg = bytes;
  for (const [index, quality] of JPEG_QUALITIES.entries()) {
    const chromaSubsampling = index === 0 ? "4:4:4" : "4:2:0";
    jpeg = await opaque.clone().jpeg({ quality, chromaSubsampling }).toBuffer();
    if (jpeg.length <= MAX_BYTES) break;
  }
  return { mime: "image/jpeg", bytes: jpeg };
}

/**
 * Decodes an image, and returns it upright, as one frame, and at a size that every provider takes. An image stays in
 * its conversation, so one that a provider refuses would fail every later turn.
 */
export async function prepareImage(bytes: Buffer, name: string): Promise<{ mime: ImageType; data: string }> {
  // This also keeps other formats, such as SVG, away from the decoder.
  const mime = imageTypeOf(bytes);
  if (!mime) throw new AppError("invalid", `${name} is not a PNG, JPEG, GIF or WebP image.`);
  const fitted = await fitForProviders(bytes, mime).catch((error) => {
    throw new AppError("invalid", `${name} is damaged, or too large to decode: ${messageOf(error).split("\n")[0]}`);
  });
  return { mime: fitted.mime, data: fitted.bytes.toString("base64") };
}
