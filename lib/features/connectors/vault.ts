import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import type { Services } from "#core/services.ts";

const KEY_VARIABLE = "SWITCHBOARD_ENCRYPTION_KEY";
const MIN_KEY_CHARACTERS = 32;
const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;
const CURE = "Make one with `openssl rand -base64 32`, and give every node the same value.";

function readSecret({ config, env }: Pick<Services, "config" | "env">): string {
  const given = config.current.variables[KEY_VARIABLE]?.trim();
  if (given && given.length < MIN_KEY_CHARACTERS)
    throw new AppError("setup", `${KEY_VARIABLE} needs at least ${MIN_KEY_CHARACTERS} characters. ${CURE}`);
  if (given) return given;
  // A file would give each node a key of its own, and no node could read what another had stored.
  if (env.databaseUrl)
    throw new AppError("setup", `On PostgreSQL, connectors need ${KEY_VARIABLE} to encrypt their tokens. ${CURE}`);
  const file = join(env.home, "encryption.key");
  if (!existsSync(file)) writeFileSync(file, newSecret(), { mode: 0o600, flush: true });
  return readFileSync(file, "utf8").trim();
}

/** Returns the key that encrypts tokens. It is kept out of the database, and so out of every backup. */
export function loadKey(services: Pick<Services, "config" | "env">): Buffer {
  return Buffer.from(hkdfSync("sha256", readSecret(services), "", "connector tokens", 32));
}

/** Encrypts a JSON value. It can be decrypted only for the same `owner`, so it is useless in another person's row. */
export function encrypt(key: Buffer, owner: string, value: unknown): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv).setAAD(Buffer.from(owner));
  const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]).toString("base64");
}

/** Returns undefined if the text was encrypted with another key or for another owner, or has been changed. */
export function decrypt<Value>(key: Buffer, owner: string, text: string): Value | undefined {
  const bytes = Buffer.from(text, "base64");
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(owner)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    const body = bytes.subarray(IV_BYTES + TAG_BYTES);
    return JSON.parse(Buffer.concat([decipher.update(body), decipher.final()]).toString());
  } catch {
    return undefined;
  }
}
