import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { readEnv } from "#core/env.ts";
import { Fault, messageOf } from "#core/errors.ts";
import { type Pairing, type Project, stateFolder } from "./pairing.ts";

/** OpenCode's own folder, not the project's, so that nothing is written to a repo and no config is edited. */
function pluginFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode/plugins/switchboard-memory.js");
}

const bundledPlugin = (): Promise<string> => readFile(join(readEnv().root, "dist/coding/plugin.js"), "utf8");
const contentOf = (file: string): Promise<string | undefined> => readFile(file, "utf8").catch(() => undefined);

/** Whether others can read the file. */
export async function isExposed(file: string): Promise<boolean> {
  return stat(file).then(
    ({ mode }) => (mode & 0o077) !== 0,
    () => false,
  );
}

/** Replaces the file in one step, since OpenCode may be reading it. False if it was already so. */
async function put(file: string, content: string): Promise<boolean> {
  if ((await contentOf(file)) === content && !(await isExposed(file))) return false;
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600 });
    await rename(draft, file);
  } catch (error) {
    throw new Fault("setup", `Cannot write ${file}: ${messageOf(error)}`);
  }
  return true;
}

export const putPlugin = async (): Promise<boolean> => put(pluginFile(), await bundledPlugin());

export const putPairing = ({ file }: Project, pairing: Pairing): Promise<boolean> =>
  put(file, `${JSON.stringify(pairing, null, 2)}\n`);

export const isPluginCurrent = async (): Promise<boolean> =>
  (await contentOf(pluginFile())) === (await bundledPlugin());

/** The plugin goes with the last paired project. */
export async function removeFiles({ file }: Project): Promise<void> {
  await rm(file, { force: true });
  const others = await readdir(stateFolder()).catch(() => []);
  if (others.some((name) => name.endsWith(".json"))) return;
  await rm(pluginFile(), { force: true });
  await rm(stateFolder(), { recursive: true, force: true });
}
