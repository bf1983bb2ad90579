import { createReadStream, createWriteStream, lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough, type Transform } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip, createZstdDecompress } from "node:zlib";
import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { BUILDING, customize, fromOutside, runBuildStep } from "../base/customize.ts";
import { makeOwnedFolder } from "../root/overlay.ts";
import { systemRoot } from "../root/systems.ts";
import type { ImageManifest, Registry } from "./registry.ts";

const MAX_IMAGE_GIB = 20;

// A layer is unpacked beside the system and then merged into it, so no link in an earlier layer is ever followed.
// A file named .wh.NAME deletes NAME from the earlier layers, and .wh..wh..opq empties its folder.
const APPLY_LAYER = `
cd ${BUILDING}
mkdir layer
tar -x -C layer --numeric-owner --anchored --exclude='dev/*' --exclude='./dev/*' --exclude='/dev/*'
cd layer
find . -mindepth 1 -type d -print0 | while IFS= read -rd '' path; do
  if [[ -L ../root/$path || -f ../root/$path ]]; then rm -f "../root/$path"; fi
done
find . -name '.wh.*' -prune -print0 | while IFS= read -rd '' path; do
  folder=../root/\${path%/*} name=\${path##*/.wh.}
  case $name in
    .wh..opq) [[ ! -d $folder ]] || find "$folder" -mindepth 1 -delete ;;
    '' | . | ..) ;;
    *) rm -rf "$folder/$name" ;;
  esac
  rm -rf "$path"
done
find . ! -type d -print0 | while IFS= read -rd '' path; do
  if [[ -d ../root/$path ]]; then rm -rf "../root/$path"; fi
done
cp -al --remove-destination . ../root
cd ..
chown 0:0 root
chmod 755 root
rm -rf layer`;

async function decompressorFor(file: string): Promise<Transform> {
  const magic = (await buffer(createReadStream(file, { end: 3 }))).toString("hex");
  if (magic.startsWith("1f8b")) return createGunzip();
  return magic === "28b52ffd" ? createZstdDecompress() : new PassThrough();
}

/** Returns a filter that passes bytes on until the image is too large, or the disk is nearly full. */
function sizeGuard(folder: string): (source: AsyncIterable<Uint8Array>) => AsyncGenerator<Uint8Array> {
  let [total, checkedAt] = [0, 0];
  return async function* (source) {
    for await (const chunk of source) {
      total += chunk.length;
      if (total - checkedAt > 16 * MIB) {
        checkedAt = total;
        if (total > MAX_IMAGE_GIB * 1024 * MIB) throw new AppError("invalid", `It is over ${MAX_IMAGE_GIB} GiB.`);
        if (freeMibIn(folder) < LOW_DISK_MIB) throw new AppError("unavailable", "The server's disk is nearly full.");
      }
      yield chunk;
    }
  };
}

/** Downloads an image's layers, and unpacks them as a system in a new folder. */
export async function unpackImage(
  registry: Registry,
  { layers }: ImageManifest,
  folder: string,
  onProgress?: (percent: number) => void,
): Promise<void> {
  if (layers.reduce((sum, { size }) => sum + size, 0) > MAX_IMAGE_GIB * 1024 * MIB)
    throw new AppError("invalid", `It is over ${MAX_IMAGE_GIB} GiB.`);
  mkdirSync(dirname(folder), { recursive: true });
  makeOwnedFolder(folder);
  const root = makeOwnedFolder(systemRoot(folder));
  const file = join(folder, "download");
  const [downloaded, unpacked] = [sizeGuard(folder), sizeGuard(folder)];
  for (const [index, layer] of layers.entries()) {
    onProgress?.((100 * index) / layers.length);
    await pipeline(registry.readLayer(layer), downloaded, createWriteStream(file, { flags: "wx" }));
    const stdin = unpacked(createReadStream(file).compose(await decompressorFor(file)));
    await runBuildStep({ mounts: fromOutside(folder), script: APPLY_LAYER, stdin });
    rmSync(file);
  }
  const hasShell = ["bin/sh", "usr/bin/sh"].some((path) => lstatSync(join(root, path), { throwIfNoEntry: false }));
  if (!hasShell) throw new AppError("invalid", "It has no /bin/sh.");
  await customize(folder);
}
