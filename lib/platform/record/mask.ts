import type { Services } from "#core/services.ts";
import type { Config } from "#platform/config/load.ts";

const MASK = "[secret]";

export const isSecretName = (name: string): boolean =>
  /(^|_)(API_?KEY|KEY|AUTH|PAT|TOKEN|SECRET|PASS(WORD|WD)?|CREDENTIALS?)$|_SECRET_/i.test(name);

/** A run's id, its attempt and a secret. */
const BEARER = String.raw`run_\w{1,40}\.\d{1,9}\.[\w-]{43}`;
const MAX_ADDED = 500;

/** A password such as `postgres` is an ordinary word too. Masking it would damage the record, and give it away. */
const isDistinctive = (value: string): boolean => value.length >= 8 && !/^([a-z]{1,15}|\d+)$/i.test(value);

/** The variables that the config names as credentials, under any key that ends in `Env`. */
function namedIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => (key.endsWith("Env") ? [inner ?? []].flat() : namedIn(inner)));
}

function secretsIn({ variables, ...settings }: Config): string[] {
  const named = new Set(namedIn(settings));
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const isSecret = named.has(name) || (isSecretName(name) && !/^\/[\w./-]*\.\w+$/.test(value));
    return isSecret ? value : (URL.parse(value)?.password ?? []);
  });
}

/** Only whole groups of three bytes read the same whatever is around them, as `user:` is in a login. */
function inBase64(bytes: Buffer): string[] {
  return [0, 1, 2].map((start) => bytes.toString("base64", start, bytes.length - ((bytes.length - start) % 3)));
}

/** A secret as it is, and as it would be in JSON, in an address and in base64. A key file's lines count one by one. */
export function spellings(secret: string): string[] {
  const parts = secret
    .trim()
    .split(/\s*(?:\n|\\n)\s*/)
    .filter((part) => !part.startsWith("-----"));
  return parts
    .filter(isDistinctive)
    .flatMap((part) => [
      part,
      JSON.stringify(part).slice(1, -1),
      encodeURIComponent(part.toWellFormed()),
      ...inBase64(Buffer.from(part)),
    ]);
}

function patternFor(secrets: readonly string[]): RegExp {
  const longestFirst = [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
  return new RegExp([...longestFirst.map((text) => RegExp.escape(text)), BEARER].join("|"), "g");
}

// One process is one server, and a transaction that writes to the record carries no services.
let source: Pick<Services, "config" | "secrets"> | undefined;
let built: { config: Config | undefined; pattern: RegExp } | undefined;
let added: string[] = [];

export function maskSecretsOf(services: Pick<Services, "config" | "secrets">): void {
  source = services;
  built = undefined;
}

/** For a credential that is made while the server runs. */
export function addSecret(secret: string): void {
  if (added.includes(secret)) return;
  added = [...added.slice(-MAX_ADDED), secret];
  built = undefined;
}

function pattern(): RegExp {
  const config = source?.config.current;
  if (!built || built.config !== config) {
    const known = source ? [...secretsIn(source.config.current), ...Object.values<string>({ ...source.secrets })] : [];
    built = { config, pattern: patternFor([...known, ...added]) };
  }
  return built.pattern;
}

/** The text with each secret that this server knows replaced. */
export function mask(text: string): string {
  return text.replace(pattern(), MASK);
}

/** The same for every string in a JSON value. */
export function maskAll<Value>(value: Value): Value {
  if (typeof value === "string") return mask(value) as Value;
  if (Array.isArray(value)) return value.map(maskAll) as Value;
  if (typeof value !== "object" || value === null || "toJSON" in value) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [mask(key), maskAll(inner)])) as Value;
}
