import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { builtPath, readEnv } from "#core/env.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { type Pairing, type Project, stateFolder } from "./pairing.ts";

/** The plugin goes in OpenCode's global folder, so that no repo or config file has to change. */
function pluginFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode/plugins/switchboard-memory.js");
}

const bundledPlugin = (): Promise<string> => readFile(builtPath(readEnv().root, "coding/plugin.js"), "utf8");
const contentOf = (file: string): Promise<string | undefined> => readFile(file, "utf8").catch(() => undefined);

/** Whether other users have any access to the file. */
export async function isExposed(file: string): Promise<boolean> {
  return stat(file).then(
    ({ mode }) => (mode & 0o077) !== 0,
    () => false,
  );
}

/** Replaces the file atomically, because OpenCode may be reading it. Returns false if it was already up to date. */
async function writeIfChanged(file: string, content: string): Promise<boolean> {
  if ((await contentOf(file)) === content && !(await isExposed(file))) return false;
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600 });
    await rename(draft, file);
  } catch (error) {
    throw new AppError("setup", `Cannot write ${file}: ${messageOf(error)}`);
  }
  return true;
}

export const writePlugin = async (): Promise<boolean> => writeIfChanged(pluginFile(), await bundledPlugin());

export const writePairing = ({ file }: Project, pairing: Pairing): Promise<boolean> =>
  writeIfChanged(file, `${JSON.stringify(pairing, null, 2)}\n`);

export const isPluginCurrent = async (): Promise<boolean> =>
  (await contentOf(pluginFile())) === (await bundledPlugin());

/** Removes a project's pairing, and also the plugin if no other project is paired. */
export async function removeFiles({ file }: Project): Promise<void> {
  await rm(file, { force: true });
  const others = await readdir(stateFolder()).catch(() => []);
  if (others.some((name) => name.endsWith(".json"))) return;
  await rm(pluginFile(), { force: true });
  await rm(stateFolder(), { recursive: true, force: true });
}
