// Node gives a child sockets, not pipes, and scripts that write to /dev/stdout or /dev/stderr cannot open those.
import { execFileSync } from "node:child_process";
import { constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";

/** Creating pipes starts a process, so they are created in batches. */
const BATCH = 32;
const spare: number[] = [];

function refill(): number {
  const folder = mkdtempSync("/dev/shm/pipes-");
  const paths = Array.from({ length: BATCH }, (_, index) => `${folder}/${index}`);
  execFileSync("mkfifo", paths);
  spare.push(...paths.map((path) => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)));
  rmSync(folder, { recursive: true });
  return spare.pop() as number;
}

/** The caller closes `writer` once the child has it. */
export function openPipe(): { reader: Socket; writer: number } {
  const fd = spare.pop() ?? refill();
  const writer = openSync(`/proc/self/fd/${fd}`, "w");
  return { reader: new Socket({ fd, writable: false }), writer };
}
