// A thread exists on the server only from its first run. Some clients open a session in one process and load it in
// another before they prompt, so a session with no run is remembered on the editor's machine.
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { MODES } from "#core/constants.ts";
import { messageOf } from "#core/errors.ts";

const KEEP_MS = 30 * 24 * 3600_000;

const unstarted = z.object({ mode: z.enum(MODES).optional() });
type Unstarted = z.output<typeof unstarted>;

const folder = (): string => join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "switchboard/acp");
const fileOf = (id: string): string => join(folder(), `${encodeURIComponent(id)}.json`);

/** Editors open sessions that nobody ever types in. */
async function removeOld(): Promise<void> {
  for (const name of await readdir(folder())) {
    const file = join(folder(), name);
    const found = await stat(file).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > KEEP_MS) await rm(file, { force: true });
  }
}

/** A failure is only reported, because the session still works in this process. */
export async function rememberUnstarted(id: string, session: Unstarted): Promise<void> {
  try {
    await mkdir(folder(), { recursive: true, mode: 0o700 });
    await writeFile(fileOf(id), JSON.stringify(session));
    await removeOld();
  } catch (error) {
    console.error(`Session ${id} cannot be loaded before its first run: ${messageOf(error)}`);
  }
}

export function findUnstarted(id: string): Promise<Unstarted | undefined> {
  return readFile(fileOf(id), "utf8")
    .then((text) => unstarted.parse(JSON.parse(text)))
    .catch(() => undefined);
}

export const forgetUnstarted = (id: string): Promise<void> => rm(fileOf(id), { force: true }).catch(() => {});
