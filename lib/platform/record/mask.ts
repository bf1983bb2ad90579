import { RUN_TOKEN, UNFINISHED_RUN_TOKEN } from "#core/run-token.ts";
import type { Services } from "#core/services.ts";
import type { Config } from "#platform/config/load.ts";
import { expandVariables, headerVariables } from "#platform/config/variables.ts";

const MASK = "[secret]";

export const isSecretName = (name: string): boolean =>
  /(^|_)(API_?KEY|KEY|AUTH|PAT|TOKEN|SECRET|PASS(WORD|WD)?|CREDENTIALS?)$|_SECRET_/i.test(name);

const MAX_ADDED = 500;

/**
 * Whether a secret is distinctive enough to mask. Masking an ordinary word such as `postgres` would damage the record
 * and reveal the password.
 */
const isDistinctive = (value: string): boolean => value.length >= 8 && !/^([a-z]{1,15}|\d+)$/i.test(value);

/** Returns the names of the variables that the config lists as credentials, under any key that ends in `Env`. */
function credentialVariables(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key.endsWith("Env") ? [inner ?? []].flat() : credentialVariables(inner),
  );
}

function collectSecrets({ variables, ...settings }: Config): string[] {
  const headers = Object.values(settings.providers).map((provider) => provider.headers ?? {});
  const named = new Set([...credentialVariables(settings), ...headers.flatMap(headerVariables)]);
  const inHeaders = headers
    .flatMap((each) => Object.entries(each))
    .filter(([name]) => /auth|key|token|secret|cookie|password/i.test(name))
    .map(([, value]) => expandVariables(value, (name, fallback = "") => variables[name]?.trim() || fallback))
    .map((value) => value.replace(/^(Bearer|Basic|Token|Api-?Key) +/i, ""));
  const inVariables = Object.entries(variables).flatMap(([name, value = ""]) => {
    const isSecret = named.has(name) || (isSecretName(name) && !/^\/[\w./-]*\.\w+$/.test(value));
    return isSecret ? value : (URL.parse(value)?.password ?? []);
  });
  return [...inVariables, ...inHeaders];
}

/**
 * Returns the base64 of the bytes at each of the three alignments. Only whole groups of three bytes encode the same
 * regardless of surrounding text, such as the `user:` in basic authentication.
 */
function base64Forms(bytes: Buffer): string[] {
  return [0, 1, 2].map((start) => bytes.toString("base64", start, bytes.length - ((bytes.length - start) % 3)));
}

/**
 * Returns a secret in plain, JSON-escaped, URL-encoded and base64 form. Each line of a key file is treated separately.
 */
export function secretEncodings(secret: string): string[] {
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
      ...base64Forms(Buffer.from(part)),
    ]);
}

interface Secrets {
  /** Every encoding of every secret, longest first. */
  forms: string[];
  pattern: RegExp;
}

function compile(secrets: readonly string[]): Secrets {
  const forms = [...new Set(secrets.flatMap(secretEncodings))].sort((a, b) => b.length - a.length);
  return { forms, pattern: new RegExp([...forms.map((text) => RegExp.escape(text)), RUN_TOKEN].join("|"), "g") };
}

// This is module state, because transactions that write to the record have no `Services`. A process runs one server.
let source: Pick<Services, "config" | "secrets"> | undefined;
let built: (Secrets & { config: Config | undefined }) | undefined;
let added: string[] = [];

export function registerSecretSource(services: Pick<Services, "config" | "secrets">): void {
  source = services;
  built = undefined;
}

/** Registers a credential that was created while the server is running, so that it is masked too. */
export function addSecret(secret: string): void {
  if (added.includes(secret)) return;
  added = [...added.slice(-MAX_ADDED), secret];
  built = undefined;
}

function knownSecrets(): Secrets {
  const config = source?.config.current;
  if (!built || built.config !== config) {
    const known = source
      ? [...collectSecrets(source.config.current), ...Object.values<string>({ ...source.secrets })]
      : [];
    built = { config, ...compile([...known, ...added]) };
  }
  return built;
}

/** Replaces every secret that this server knows with `[secret]`. */
export function mask(text: string): string {
  return text.replace(knownSecrets().pattern, MASK);
}

/** Returns the position from which the rest of the text is the start of `form`, or the text's length. */
function startOfUnfinished(text: string, form: string): number {
  const first = form.charAt(0);
  let at = text.indexOf(first, text.length - form.length + 1);
  while (at !== -1 && !form.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
  return at === -1 ? text.length : at;
}

/** Masks a text that is still growing. `held` is its end that may yet become a secret, and so must not be shown. */
export function maskUnfinished(text: string): { shown: string; held: string } {
  const { forms, pattern } = knownSecrets();
  let end = UNFINISHED_RUN_TOKEN.exec(text)?.index ?? text.length;
  for (const form of forms) end = Math.min(end, startOfUnfinished(text, form));
  // A whole secret may end with the start of another, and must not be cut in two.
  for (const { index, 0: found } of text.matchAll(pattern)) if (index < end && end < index + found.length) end = index;
  return { shown: mask(text.slice(0, end)), held: text.slice(end) };
}

/** Masks every string in a JSON value, including keys. */
export function maskAll<Value>(value: Value): Value {
  if (typeof value === "string") return mask(value) as Value;
  if (Array.isArray(value)) return value.map(maskAll) as Value;
  if (typeof value !== "object" || value === null || "toJSON" in value) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [mask(key), maskAll(inner)])) as Value;
}
