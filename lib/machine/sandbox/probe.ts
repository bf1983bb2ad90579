import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Confinement, SYSTEM_FOLDERS, spawnConfined, systemMounts } from "./bubblewrap.ts";
import { openIdRange, type Problem } from "./ids.ts";
import { namespaceCure } from "./namespace-cure.ts";
import { findProgram } from "./programs.ts";
import { makeOverlay, makeOwnedFolder } from "./root/overlay.ts";

/** Starts a sandbox that does nothing, and returns its error output if it fails. */
async function tryToStart(options: Partial<Confinement> = {}): Promise<string | undefined> {
  const command = ["/bin/sh", "-c", ":"];
  const child = spawnConfined({ mounts: systemMounts(SYSTEM_FOLDERS), cwd: "/", env: {}, command, ...options });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  return code === 0 ? undefined : stderr.trim();
}

export async function probeBubblewrap(): Promise<Problem | undefined> {
  if (process.platform !== "linux")
    return {
      cause: "The sandbox needs Linux.",
      cure: "Stop this server, and run `docker compose up` in a clone of Switchboard. That starts it in a Linux container.",
    };
  const bwrap = findProgram("bwrap");
  if (!bwrap) return { cause: "The sandbox needs bubblewrap.", cure: "Install it, so that `bwrap` is on PATH." };
  const failure = await tryToStart();
  if (failure === undefined) return undefined;
  if (failure.includes("Unknown option"))
    return {
      cause: `The sandbox needs bubblewrap 0.8 or later, and ${bwrap} is older.`,
      cure: "Install a newer one, or micromamba, which set-up then gets it with.",
    };
  return { cause: `The sandbox cannot start: ${failure.replace(/\.$/, "")}.`, cure: namespaceCure() };
}

/** Opens the range of ids, and checks that a sandbox can be root in it. */
export async function probeIdRange(): Promise<Problem | undefined> {
  const problem = await openIdRange();
  const failure = problem ? undefined : await tryToStart({ asRoot: true });
  if (failure === undefined) return problem;
  return { cause: `A sandbox cannot start with a range of ids: ${failure}`, cure: namespaceCure() };
}

async function probeOverlay(dataFolder: string): Promise<Problem | undefined> {
  const folder = join(dataFolder, "overlay-probe");
  const overlays = [makeOverlay(folder, join(folder, "upper"), [makeOwnedFolder(join(folder, "lower"))])];
  const failure = await tryToStart({ asRoot: true, overlays });
  if (failure === undefined) return undefined;
  return {
    cause: `An overlay cannot be mounted in ${dataFolder}: ${failure.split("\n")[0]}`,
    cure: "Use Linux 5.11 or later, and keep the data folder on a local disk such as ext4 or XFS. In a container, put it on a volume.",
  };
}

const NO_SANDBOX: Problem = { cause: "No sandbox can start.", cure: "See the check of the sandbox." };
let probed: { start?: Problem; idRange?: Problem; overlay?: Problem } = { idRange: NO_SANDBOX };

/** Returns the reason that this host's sandboxes cannot have a writable root, as `probeSandbox` found it. */
export const rootProblem = (): Problem | undefined => probed.idRange ?? probed.overlay;

/** Returns the reason that no sandbox can start, as `probeSandbox` found it. */
export const startProblem = (): Problem | undefined => probed.start;

/** Whether a sandbox can start with `asRoot`. */
export const canBeRoot = (): boolean => !probed.idRange;

/** Finds out what this host's sandboxes can do. Returns the reason if none can start. */
export async function probeSandbox(dataFolder: string): Promise<string | undefined> {
  const start = await probeBubblewrap();
  if (start) {
    probed = { start, idRange: NO_SANDBOX };
    return `${start.cause} ${start.cure}`;
  }
  const idRange = await probeIdRange();
  probed = { idRange, overlay: idRange ? undefined : await probeOverlay(dataFolder) };
  return undefined;
}
