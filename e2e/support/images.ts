import { crc32, deflateSync } from "node:zlib";

const uint32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

export function blackPng(width, height) {
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([uint32(width), uint32(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Returns the height in pixels of a PNG or a baseline JPEG. */
export const heightOf = (image) =>
  image[0] === 0x89 ? image.readUInt32BE(20) : image.readUInt16BE(image.indexOf("ffc0", "hex") + 5);
