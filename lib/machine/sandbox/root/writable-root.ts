import { existsSync, readFileSync, statSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import { isUnder } from "#core/paths.ts";
import { bindMounts, type Confinement, tmpfs } from "../bubblewrap.ts";
import { TMP_BYTES } from "../host-system.ts";
import { productsOverlay, rootOverlay } from "./layers.ts";
import { TopLayer } from "./mount-points.ts";
import type { System } from "./systems.ts";

const RUN_BYTES = 64 * 1024 ** 2;
/** These are new and empty at each start, so a mount point inside one is safe. */
const FRESH_FOLDERS = ["/proc", "/dev", "/tmp", "/run"];
/** Packages replace files in these folders, which they could not do to a mount. So such files are copied in. */
const COPIED_UNDER = ["/etc", "/usr/local"];

/** Without these no command could run, so the agent could never repair a careless `rm`. */
const VITAL_PATHS = [
  ...["/bin", "/lib", "/lib64", "/usr/lib64", `/usr/lib/${machine()}-linux-gnu`],
  ...["sh", "dash", "bash", "mkfifo"].map((name) => `/usr/bin/${name}`),
];

export interface RootSpec {
  folder: string;
  system: System;
  /** The workspaces' checkouts and the home, keyed by their path in the sandbox. */
  writable: Record<string, { folder: string; part: "tree" | "home" }>;
  /** Host files and folders, keyed by their path in the sandbox. */
  readOnly: Record<string, string>;
}

/** Prepares a sandbox's own root for a start, and returns how to mount it. Nothing may be running in it. */
export function prepareRoot(spec: RootSpec): Pick<Confinement, "asRoot" | "root" | "overlays" | "mounts"> {
  const root = rootOverlay(spec.folder, spec.system);
  const top = new TopLayer(root.upper);
  const overlays = [root];
  const mounts = [...tmpfs("/tmp", TMP_BYTES), "--size", String(RUN_BYTES), "--tmpfs", "/run", ...tmpfs("/run/lock")];
  for (const path of VITAL_PATHS) top.undelete(path);
  for (const path of FRESH_FOLDERS) top.ensureFolder(path);

  for (const [inside, { folder, part }] of Object.entries(spec.writable)) {
    const overlay = productsOverlay(folder, part);
    if (overlay) overlays.push(overlay);
    top.ensureFolder(inside);
    mounts.push("--bind", overlay?.merged ?? join(folder, part), inside);
  }

  for (const [inside, outside] of Object.entries(spec.readOnly).filter(([, outside]) => existsSync(outside))) {
    const isIn = (folders: string[]): boolean => folders.some((folder) => isUnder(folder, inside));
    if (isIn(Object.keys(spec.writable)))
      throw new AppError("setup", `${inside} cannot be mounted, because the agent can write the folder that it is in.`);
    const stats = statSync(outside);
    if (stats.isFile() && isIn(COPIED_UNDER)) {
      top.writeFile(inside, readFileSync(outside), (stats.mode & 0o755) | 0o644);
      continue;
    }
    if (isIn(FRESH_FOLDERS)) mounts.push(...(stats.isDirectory() ? ["--dir", inside] : []));
    else if (stats.isDirectory()) top.ensureFolder(inside);
    else top.writeFile(inside, "");
    mounts.push(...bindMounts("--ro-bind", { [inside]: outside }));
  }
  return { asRoot: true, root: root.merged, overlays, mounts };
}
