// Builds the default base. Set-up runs this when the base is missing. A failure is not fatal: sandboxes then use the
// host's system, and `doctor` gives the reason.
import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { removeFolder } from "../ids.ts";
import { probeIdRange } from "../probe.ts";
import { BASE_FOLDER, baseFailureFile, finishSystem } from "../root/systems.ts";
import { buildFromApt, type Progress } from "./from-apt.ts";
import { buildFromImage } from "./from-image.ts";

/** Returns a function that keeps one live line on a terminal, and prints a line for each quarter of a step in a log. */
function showProgress(): Progress {
  let shown = "";
  return (step, percent) => {
    const { isTTY } = process.stderr;
    const rounded = percent && (isTTY ? Math.floor(percent) : Math.floor(percent / 25) * 25);
    const line = `  ${step}…${rounded ? ` ${rounded}%` : ""}`;
    if (line !== shown) process.stderr.write(isTTY ? `\x1b[2K${line}\r` : `${line}\n`);
    shown = line;
  };
}

async function build(folder: string): Promise<void> {
  const problem = await probeIdRange();
  if (problem) throw new Error(`${problem.cause} ${problem.cure}`);
  console.error("Building the sandboxes' base system, once…");
  await removeFolder(folder);
  mkdirSync(folder);
  const progress = showProgress();
  if (!(await buildFromApt(folder, progress))) {
    await removeFolder(folder);
    await buildFromImage(folder, progress);
  }
  // The base has setuid programs, and SWITCHBOARD_BASES may name a folder that other users can enter.
  chmodSync(folder, 0o700);
  finishSystem(folder, { id: newId("base"), variables: {} });
}

const folder = BASE_FOLDER;
if (folder) {
  // Other users are kept out of the base while it is being built too.
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  process.umask(0o022);
  rmSync(baseFailureFile(folder), { force: true });
  try {
    await build(folder);
  } catch (error) {
    writeFileSync(baseFailureFile(folder), messageOf(error));
    console.error(`Sandboxes will use this machine's own programs, read-only. ${messageOf(error)}`);
    await removeFolder(folder).catch(() => {});
  }
  if (process.stderr.isTTY) process.stderr.write("\x1b[2K");
}
