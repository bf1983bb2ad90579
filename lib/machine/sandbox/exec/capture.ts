import { closeSync, openSync, writeSync } from "node:fs";
import { firstBytes, lastBytes } from "#core/cut.ts";
import type { ExecResult } from "./protocol.ts";

const LAST_LINES_BYTES = 8192;
const MAX_SAVED_BYTES = 64 * 1024 * 1024;

/** A progress bar ends its lines with a carriage return alone. */
const isLineEnd = (byte: number): boolean => byte === 0x0a || byte === 0x0d;

/** Collects a command's output in bounded memory. Past the limit it keeps both ends, and saves the output to a file. */
export class Capture {
  private readonly maxBytes: number;
  private head: Buffer = Buffer.alloc(0);
  private tail: Buffer = Buffer.alloc(0);
  private total = 0;
  private saved = 0;
  private shown = 0;
  private file?: { path: string; descriptor?: number };
  private finished = false;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  add(chunk: Buffer): void {
    if (this.finished) return;
    this.total += chunk.length;
    if (this.total <= this.maxBytes) {
      this.head = Buffer.concat([this.head, chunk]);
      return;
    }
    const unsaved = this.file ? chunk : Buffer.concat([this.head, chunk]);
    if (!this.file) this.head = firstBytes(unsaved, this.maxBytes / 4);
    this.tail = lastBytes(Buffer.concat([this.tail, unsaved]), (this.maxBytes * 3) / 4);
    this.save(unsaved.subarray(0, MAX_SAVED_BYTES - this.saved));
  }

  /** Returns the last lines, if there is new output. They are whole, because half of a secret could not be masked. */
  takeLastLines(): Buffer | undefined {
    if (this.shown === this.total) return undefined;
    this.shown = this.total;
    const bytes = lastBytes(this.file ? this.tail : this.head, LAST_LINES_BYTES);
    const start = bytes.length < this.total ? bytes.findIndex(isLineEnd) + 1 : 0;
    const end = bytes.findLastIndex(isLineEnd);
    return end > start ? bytes.subarray(start, end) : undefined;
  }

  private save(bytes: Buffer): void {
    // The name is no secret, and loading node:crypto would cost each sandbox half a megabyte.
    this.file ??= { path: `/tmp/output-${Math.random().toString(16).slice(2, 10)}.log` };
    try {
      this.file.descriptor ??= openSync(this.file.path, "w");
      if (bytes.length > 0) this.saved += writeSync(this.file.descriptor, bytes);
    } catch {
      // With /tmp full the command still finishes, and the result says how much was kept.
    }
  }

  finish(): Pick<ExecResult, "output" | "cut"> {
    this.finished = true;
    if (this.file?.descriptor !== undefined) closeSync(this.file.descriptor);
    const cut = this.file && {
      tail: this.tail.toString(),
      totalBytes: this.total,
      savedAt: this.file.path,
      savedBytes: this.saved,
    };
    return { output: this.head.toString(), cut };
  }
}
