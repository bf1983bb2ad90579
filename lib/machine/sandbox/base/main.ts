// Builds the default base. Set-up runs this when the base is missing. A failure is not fatal: sandboxes then use the
// host's system, and `doctor` gives the reason.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { removeFolder } from "../ids.ts";
import { probeBubblewrap, probeIdRange } from "../probe.ts";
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

/** Ubuntu's archive has Chromium only as a snap, which cannot run in a sandbox. So Debian's image is tried first there. */
const isUbuntu = (): boolean =>
  existsSync("/etc/os-release") && /^ID(_LIKE)?=.*\bubuntu\b/m.test(readFileSync("/etc/os-release", "utf8"));

async function build(folder: string): Promise<void> {
  console.error("Building the sandboxes' base system, once…");
  const progress = showProgress();
  const failures: string[] = [];
  const sources = isUbuntu() ? [buildFromImage, buildFromApt] : [buildFromApt, buildFromImage];
  for (const source of sources) {
    await removeFolder(folder);
    mkdirSync(folder);
    try {
      await source(folder, progress);
      break;
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  if (failures.length === sources.length) throw new Error(failures.join("\n"));
  // The base has setuid programs, and SWITCHBOARD_BASES may name a folder that other users can enter.
  chmodSync(folder, 0o700);
  finishSystem(folder, { id: newId("base"), variables: {} });
}

const folder = BASE_FOLDER;
const problem = (await probeBubblewrap()) ?? (await probeIdRange());
if (problem) {
  // This leaves no mark of failure, so the first start after the cure builds the base. A server reports it by itself.
  if (process.argv.includes("--explain"))
    console.error(`The sandboxes' base was not built. ${problem.cause} ${problem.cure}`);
} else if (folder) {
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
