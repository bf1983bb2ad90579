export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

// The server holds the same limits. These spare a person the upload.
const MAX_IMAGES = 8;
const MAX_BYTES = 3.75 * 1024 * 1024;

export interface Picked {
  name: string;
  mime: string;
  /** A data URL. */
  url: string;
}

function read(file: File): Promise<Picked> {
  const { name, type, size } = file;
  if (!IMAGE_TYPES.includes(type)) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  if (size === 0) throw new Error(`${name} is empty.`);
  if (size > MAX_BYTES) throw new Error(`${name} is larger than 3.75 MiB.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: name.slice(0, 200), mime: type, url: String(reader.result) });
    reader.onerror = () => reject(new Error(`${name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export async function readImages(files: File[], already: number): Promise<Picked[]> {
  if (already + files.length > MAX_IMAGES) throw new Error(`A message may have up to ${MAX_IMAGES} images.`);
  return Promise.all(files.map(read));
}
