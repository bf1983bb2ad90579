import { tmpdir } from "node:os";
import { beforeEach, expect, test, vi } from "vitest";
import { MIB } from "#core/http.ts";
import { DiskWatch } from "./disk.ts";

const disk = vi.hoisted(() => ({ freeMib: 0, writtenMib: 0, beforeCount: () => {} }));
vi.mock("#core/disk.ts", () => ({ LOW_DISK_MIB: 512, freeMibIn: () => disk.freeMib }));
vi.mock("./processes.ts", () => ({
  TMPFS: 0,
  hasUncountedWriter: () => disk.hasOtherUser,
  bytesWritten() {
    disk.beforeCount();
    return disk.writtenMib * MIB;
  },
}));

beforeEach(() => void Object.assign(disk, { freeMib: 100, writtenMib: 0, hasOtherUser: false, beforeCount: () => {} }));
const isFilling = (watch) => watch.isFilling(() => []);

test("a sandbox is not blamed for what others write", () => {
  const watch = new DiskWatch(tmpdir());
  Object.assign(disk, { freeMib: 40, writtenMib: 1 });
  expect(isFilling(watch)).toBe(false);
});

test("a sandbox whose writes cannot be counted is stopped only when a low disk shrinks", () => {
  const watch = new DiskWatch(tmpdir());
  disk.hasOtherUser = true;
  expect(isFilling(watch)).toBe(false);
  disk.freeMib = 40;
  expect(isFilling(watch)).toBe(true);
});

test("room that others free does not hide a sandbox's writes", () => {
  const watch = new DiskWatch(tmpdir());
  disk.freeMib = 150;
  expect(isFilling(watch)).toBe(false);
  Object.assign(disk, { freeMib: 100, writtenMib: 50 });
  expect(isFilling(watch)).toBe(true);
});

test("writes that are made during a check are not forgotten", () => {
  const watch = new DiskWatch(tmpdir());
  disk.beforeCount = () => Object.assign(disk, { freeMib: 50, writtenMib: 50 });
  watch.settle([]);
  expect(isFilling(watch)).toBe(true);
});
