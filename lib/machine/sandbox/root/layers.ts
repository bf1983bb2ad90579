// A workspace's folder names the shared layers under its own files. They are kept for as long as it does.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import { removeFolder } from "../ids.ts";
import { makeOverlay, makeOwnedFolder, type Overlay } from "./overlay.ts";
import type { System } from "./systems.ts";

export interface Layers {
  /** The folder of the unpacked image. Without one, the system is the default base. */
  image?: string;
  /** The folder in which the repo's set-up ran. */
  setup?: string;
}

const layersFile = (folder: string): string => join(folder, "layers.json");
const overlayFolder = (folder: string, name: string): string => join(folder, "overlays", name);

/** The folder that holds what a sandbox has changed outside its checkouts and its home. */
export const rootChanges = (folder: string): string => overlayFolder(folder, "changes");

export function readLayers(folder: string): Layers {
  if (!existsSync(layersFile(folder))) return {};
  const { image, setup }: Layers = JSON.parse(readFileSync(layersFile(folder), "utf8"));
  return { image: image && resolve(folder, image), setup: setup && resolve(folder, setup) };
}

/** The paths are stored relative to the folder, so that the data folder can be moved. */
export function writeLayers(folder: string, { image, setup }: Layers): void {
  const layers = { image: image && relative(folder, image), setup: setup && relative(folder, setup) };
  writeFileSync(`${layersFile(folder)}.new`, JSON.stringify(layers), { flush: true });
  renameSync(`${layersFile(folder)}.new`, layersFile(folder));
}

/** Returns what lay under the folder's root changes when they were made. */
function madeOn(folder: string): string | undefined {
  const file = overlayFolder(folder, "made-on");
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

/** Whether the set-up in this folder ran on this system, and its result is still there. */
export const fitsSystem = (setup: string, system: System): boolean => madeOn(setup) === system.id;

/** Returns the overlay for a sandbox's root. Changes that were made on other layers would corrupt it, and are dropped. */
export function rootOverlay(folder: string, system: System): Overlay {
  const { setup } = readLayers(folder);
  const layers = setup && fitsSystem(setup, system) ? [setup] : [];
  const lowersId = [system.id, ...layers.map((layer) => relative(folder, layer))].join(" ");
  const changes = rootChanges(folder);
  makeOwnedFolder(overlayFolder(folder, "."));
  if (madeOn(folder) !== lowersId) {
    const aside = overlayFolder(folder, newId("old"));
    if (existsSync(changes)) {
      renameSync(changes, aside);
      removeFolder(aside).catch(logError("could not remove a sandbox's old root"));
    }
    writeFileSync(overlayFolder(folder, "made-on"), lowersId);
  }
  return makeOverlay(overlayFolder(folder, "root"), changes, [...layers.map(rootChanges), system.root]);
}

/** Returns the overlay that puts the set-up's products under the folder's checkout or home, if it has a set-up. */
export function productsOverlay(folder: string, part: "tree" | "home"): Overlay | undefined {
  const { setup } = readLayers(folder);
  if (!setup || !existsSync(join(setup, part))) return undefined;
  return makeOverlay(overlayFolder(folder, part), join(folder, part), [join(setup, part)]);
}
