// An agent can write anything in its root, and bubblewrap follows links while it sets up mounts. So before each start,
// while nothing runs there, every mount point is made a real folder or file in the top layer, which hides whatever the
// lower layers have at that path.
import { chownSync, lstatSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newId } from "#core/ids.ts";
import { isRoot, NOBODY, reclaimFolder } from "../ids.ts";
import { makeOwnedFolder } from "./overlay.ts";

export class TopLayer {
  private readonly top: string;
  private readonly checked = new Set<string>();

  constructor(top: string) {
    this.top = top;
  }

  /** Makes the path, and each of its parents, a real folder. */
  ensureFolder(path: string): void {
    if (this.checked.has(path)) return;
    if (path !== "/") this.ensureFolder(dirname(path));
    const folder = join(this.top, path);
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) unlinkSync(folder);
    reclaimFolder(makeOwnedFolder(folder));
    this.checked.add(path);
  }

  /** Brings back what the lower layers have at this path, if it or one of its parents has been deleted. */
  undelete(path: string): void {
    let current = this.top;
    for (const name of path.split("/").slice(1)) {
      reclaimFolder(current);
      current = join(current, name);
      const found = lstatSync(current, { throwIfNoEntry: false });
      // An overlay records a deletion as a device file.
      if (found?.isCharacterDevice()) unlinkSync(current);
      if (!found?.isDirectory()) return;
    }
  }

  /** Replaces whatever is at the path with a new regular file. */
  writeFile(path: string, content: Uint8Array | string, mode = 0o644): void {
    this.ensureFolder(dirname(path));
    const file = join(this.top, path);
    const found = lstatSync(file, { throwIfNoEntry: false });
    if (found?.isDirectory()) renameSync(file, `${file}.${newId("old")}`);
    else if (found) unlinkSync(file);
    writeFileSync(file, content, { flag: "wx", mode });
    if (isRoot) chownSync(file, NOBODY, NOBODY);
  }
}
