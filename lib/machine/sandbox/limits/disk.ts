import { existsSync, statfsSync } from "node:fs";
import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import { MIB } from "#core/http.ts";
import { bytesWritten, hasUncountedWriter, TMPFS } from "./processes.ts";

/** How much a sandbox may still write to a disk that is already low, so that commands can clean up. */
const LEEWAY_MIB = 16;
/** The disk is checked often enough to catch a writer of this speed. */
const FASTEST_MIB_PER_MS = 4;
const SHORTEST_WAIT_MS = 10;

/** Tells whether one sandbox is filling the disk that it shares with the database and with other runs. */
export class DiskWatch {
  private readonly folder: string;
  /** The kernel does not count writes to a disk in memory, so all of a process's writes stand in for them. */
  private readonly counter: "write_bytes" | "wchar";
  /** The free space and the sandbox's count when it was last known not to be filling the disk. */
  private baseline: { freeMib: number; writtenBytes: number };
  private freeMib: number;

  constructor(folder: string) {
    this.folder = folder;
    this.counter = statfsSync(folder).type === TMPFS ? "wchar" : "write_bytes";
    this.freeMib = freeMibIn(folder);
    this.baseline = { freeMib: this.freeMib, writtenBytes: 0 };
  }

  /** The size of the largest file that leaves room on the disk. The kernel enforces this between checks. */
  largestFileMib(): number {
    return Math.floor(Math.max(this.freeMib - LOW_DISK_MIB / 2, this.freeMib / 2, LEEWAY_MIB));
  }

  /** How long the next check can wait. */
  safeMs(): number {
    return Math.max(SHORTEST_WAIT_MS, (this.freeMib - LOW_DISK_MIB) / FASTEST_MIB_PER_MS);
  }

  /** Forgets the sandbox's earlier writes if they have done no harm. */
  settle(pids: number[]): void {
    // The writes are counted first, or those made between the two readings would be forgotten without being seen.
    const writtenBytes = bytesWritten(pids, this.counter);
    this.measure();
    if (this.freeMib >= Math.min(LOW_DISK_MIB, this.baseline.freeMib))
      this.baseline = { freeMib: this.freeMib, writtenBytes };
  }

  isFilling(listProcesses: () => number[]): boolean {
    this.measure();
    if (this.freeMib >= Math.min(LOW_DISK_MIB, this.baseline.freeMib - LEEWAY_MIB) && this.freeMib > 0) return false;
    const pids = listProcesses();
    return hasUncountedWriter(pids) || bytesWritten(pids, this.counter) - this.baseline.writtenBytes > LEEWAY_MIB * MIB;
  }

  private measure(): void {
    // This runs in a timer, so it must not throw if the folder has been removed.
    if (existsSync(this.folder)) this.freeMib = freeMibIn(this.folder);
    // Otherwise, room that something else has freed would hide as much of this sandbox's writing.
    this.baseline.freeMib = Math.max(this.baseline.freeMib, this.freeMib);
  }
}
