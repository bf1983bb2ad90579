import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { AppError, messageOf } from "#core/errors.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import type { KeySource } from "./model.ts";

interface Credential {
  type?: string;
  key?: string;
}

/** OpenCode 2 keeps credentials in its database, and OpenCode 1 in a JSON file. Both are only read here. */
function opencodeCredential(folder: string, provider: string): Credential | undefined {
  const [database, file] = [join(folder, "opencode.db"), join(folder, "auth.json")];
  if (existsSync(database)) {
    using db = new DatabaseSync(database, { readOnly: true, timeout: 1000 });
    const hasTable = db.prepare("SELECT 1 FROM pragma_table_info('credential') WHERE name = 'active'").get();
    const newest = "SELECT value FROM credential WHERE integration_id = ? ORDER BY active DESC, time_updated DESC";
    const row = hasTable && db.prepare(newest).get(provider);
    if (row) return JSON.parse(String(row.value));
  }
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8"))[provider] : undefined;
}

function opencodeKey({ variables }: Config, provider: string): string {
  const folder = join(variables.XDG_DATA_HOME || join(homedir(), ".local/share"), "opencode");
  let credential: Credential | undefined;
  try {
    credential = opencodeCredential(folder, provider);
  } catch (error) {
    // The JSON parser's message would quote the file, which contains keys.
    throw new AppError(
      "setup",
      `Cannot read OpenCode's keys in ${folder}: ${error instanceof SyntaxError ? "they are not JSON" : messageOf(error)}.`,
    );
  }
  if (credential?.key) return credential.key.trim();
  const stored = credential ? "a subscription sign-in, not an API key," : "no key";
  throw new AppError(
    "setup",
    `OpenCode holds ${stored} for ${provider} in ${folder}. Add a key with \`opencode auth login\`, or use apiKeyEnv.`,
  );
}

/**
 * Returns a provider's key, if it needs one. Throws, saying how to fix it, if the key is missing or invalid in a
 * header.
 */
export function readProviderKey(config: Config, { keyVariable, opencodeProvider }: KeySource): string | undefined {
  if (opencodeProvider) return opencodeKey(config, opencodeProvider);
  return keyVariable && requireSecret(config, keyVariable);
}

export function hasKey(config: Config, source: KeySource): boolean {
  try {
    readProviderKey(config, source);
    return true;
  } catch {
    return false;
  }
}

export function keyRejectedMessage({ keyVariable, opencodeProvider }: KeySource): string {
  if (keyVariable) return `The API rejected ${keyVariable}: set a valid key in the environment or .env.local`;
  if (opencodeProvider)
    return `The API rejected OpenCode's key for ${opencodeProvider}: set a valid one with \`opencode auth login\``;
  return "The API asked for a key, and this provider has none: name its variable in apiKeyEnv";
}
