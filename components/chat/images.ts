// The server enforces the same limits. Checking them here saves the user a wasted upload.
import { isImageType, MAX_IMAGE_BYTES, MAX_IMAGE_SIZE, MAX_IMAGES } from "#core/images.ts";

export interface PickedImage {
  name: string;
  mime: string;
  /** A data URL. */
  url: string;
}

/** Large enough to keep the text in a screenshot of a big screen readable. */
const LONGEST_SIDE = 2560;

/** Scales down an oversized image, such as a photo or a large screenshot, and encodes it as JPEG. */
async function scaleDown(image: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // JPEG would turn transparent areas black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

async function read(file: File): Promise<PickedImage> {
  const { name, type, size } = file;
  if (!isImageType(type)) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${name} is empty or damaged.`);
  });
  const blob = size > MAX_IMAGE_BYTES ? await scaleDown(image) : file;
  if (blob.size > MAX_IMAGE_BYTES) throw new Error(`${name} is larger than ${MAX_IMAGE_SIZE}, even when scaled down.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: name.slice(0, 200), mime: blob.type, url: String(reader.result) });
    reader.onerror = () => reject(new Error(`${name} cannot be read.`));
    reader.readAsDataURL(blob);
  });
}

export async function readImages(files: File[], attachedCount: number): Promise<PickedImage[]> {
  if (attachedCount + files.length > MAX_IMAGES) throw new Error(`A message may have up to ${MAX_IMAGES} images.`);
  return Promise.all(files.map(read));
}
