import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { expect, test } from "vitest";
import { MAX_IMAGE_BYTES } from "#core/images.ts";
import { loadImages } from "./attachments.ts";
import { prepareImage } from "./prepare-image.ts";

const noise = (width, height) => sharp(randomBytes(width * height * 3), { raw: { width, height, channels: 3 } });
const sizeOf = ({ data }) => sharp(Buffer.from(data, "base64")).metadata();

test.each(["png", "jpeg", "gif", "webp"])(
  "a %s is kept if it fits, scaled if not, and refused if cut short",
  async (format) => {
    const small = await noise(60, 60).toFormat(format).toBuffer();
    expect(await prepareImage(small, "a")).toEqual({ mime: `image/${format}`, data: small.toString("base64") });
    const tall = await noise(9, 9000).toFormat(format).toBuffer();
    expect(await sizeOf(await prepareImage(tall, "a"))).toMatchObject({ width: 2, height: 2000 });
    await expect(prepareImage(small.subarray(0, small.length / 2), "a")).rejects.toThrow("a is damaged");
  },
);

test("a heavy image is made light enough, and a photo is turned upright", async () => {
  const { data } = await prepareImage(await noise(1200, 1200).png().toBuffer(), "a");
  expect(Buffer.byteLength(data, "base64")).toBeLessThan(MAX_IMAGE_BYTES);
  const photo = await noise(250, 175).resize(1000).png().toBuffer();
  const light = await prepareImage(photo, "a");
  expect(photo.length).toBeGreaterThan(1_500_000);
  expect(await sizeOf(light)).toMatchObject({ width: 1000, height: 700, format: "jpeg" });
  // Forty of them fit in the 20 MB that Gemini takes.
  expect(light.data.length).toBeLessThanOrEqual(500_000);
  const turned = await noise(40, 20).withMetadata({ orientation: 6 }).jpeg().toBuffer();
  expect(await sizeOf(await prepareImage(turned, "a"))).toMatchObject({ width: 20, height: 40 });
});

test("a JPEG with stray bytes between its segments is accepted", async () => {
  const whole = await noise(40, 20).jpeg().toBuffer();
  const at = whole.indexOf("ffda", "hex");
  const padded = Buffer.concat([whole.subarray(0, at), Buffer.from([1, 2, 3]), whole.subarray(at)]);
  expect((await prepareImage(padded, "a")).mime).toBe("image/jpeg");
});

test("an image that was stored as it was sent is scaled, or left out if it is damaged", async () => {
  const tall = await noise(9, 9000).png().toBuffer();
  const rows = [tall, tall.subarray(0, 100)].map((bytes, id) => ({ id, name: "a", mime: "image/png", bytes }));
  const images = await loadImages({ attachment: { findMany: async () => rows } }, rows);
  expect(await Promise.all(images.map(sizeOf))).toMatchObject([{ height: 2000 }]);
});
