import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { AppError, messageOf } from "#core/errors.ts";
import { PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { expandVariables, headerVariables } from "#platform/config/variables.ts";
import { addSecret } from "#platform/record/mask.ts";
import { type Authorize, CLOUD_NAMES, cloudAuthorizer } from "./clouds/identity.ts";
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
  const key = credential?.key?.trim();
  if (key) {
    addSecret(key);
    return key;
  }
  const stored = credential ? "a subscription sign-in, not an API key," : "no key";
  throw new AppError(
    "setup",
    `OpenCode holds ${stored} for ${provider} in ${folder}. Add a key with \`opencode auth login\`, or use apiKeyEnv.`,
  );
}

/** What a call to a provider is authorized with. */
export interface Credentials {
  key?: string;
  /** The configured headers, with lower-case names. */
  headers: Record<string, string>;
  /** Set if the machine's cloud identity is used in place of a key. */
  authorize?: Authorize;
}

function headerVariable({ variables }: Config, header: string, variable: string, fallback?: string): string {
  const value = variables[variable]?.trim() || fallback;
  if (value !== undefined && !/[^ -~]/.test(value)) return value;
  const problem = value === undefined ? "is not set" : "holds a line break or another stray character";
  throw new AppError(
    "setup",
    `${variable} ${problem}, and the ${header} header needs it. Set it in the environment or .env.local.`,
  );
}

function requireKey(config: Config, variable: string): string {
  const [prefix, builtin] = [...PROVIDER_DEFAULTS].find(([, { apiKeyEnv }]) => apiKeyEnv === variable) ?? [];
  if (!builtin?.cloud || config.variables[variable]) return requireSecret(config, variable);
  throw new AppError(
    "setup",
    `${variable} is not set. Set it in the environment or .env.local, or use this machine's ${CLOUD_NAMES[builtin.cloud]} identity with \`auth: ${builtin.cloud}\` under providers.${prefix}.`,
  );
}

/** Returns a provider's credentials. Throws, saying how to fix it, if a variable is missing or invalid in a header. */
export function readCredentials(config: Config, source: KeySource): Credentials {
  const { keyVariable, opencodeProvider, cloud, headers = {} } = source;
  const expanded = Object.entries(headers).map(([header, value]) => [
    header.toLowerCase(),
    expandVariables(value, (variable, fallback) => headerVariable(config, header, variable, fallback)),
  ]);
  return {
    key: opencodeProvider ? opencodeKey(config, opencodeProvider) : keyVariable && requireKey(config, keyVariable),
    headers: Object.fromEntries(expanded),
    authorize: cloud && cloudAuthorizer(config, cloud),
  };
}

/** A provider that asks who is calling is assumed to charge for it. */
export function takesCredentials({ keyVariable, opencodeProvider, cloud, headers }: KeySource): boolean {
  return Boolean(keyVariable ?? opencodeProvider ?? cloud ?? headerVariables(headers)[0]);
}

export function hasKey(config: Config, source: KeySource): boolean {
  try {
    readCredentials(config, source);
    return true;
  } catch {
    return false;
  }
}

export function keyRejectedMessage({ keyVariable, opencodeProvider, cloud, headers }: KeySource): string {
  if (cloud)
    return `The API cannot be used with this machine's ${CLOUD_NAMES[cloud]} identity: check its sign-in and its roles`;
  if (keyVariable) return `The API rejected ${keyVariable}: set a valid key in the environment or .env.local`;
  if (opencodeProvider)
    return `The API rejected OpenCode's key for ${opencodeProvider}: set a valid one with \`opencode auth login\``;
  const variables = headerVariables(headers).join(" or ");
  if (variables) return `The API rejected ${variables}: set a valid value in the environment or .env.local`;
  return "The API asked for a key, and this provider has none: name its variable in apiKeyEnv";
}
