import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "#e2e/support/files.ts";
import { decrypt, encrypt, loadKey } from "./vault.ts";

const keyOf = (env, value) =>
  loadKey({ env, config: { current: { variables: { SWITCHBOARD_ENCRYPTION_KEY: value } } } });

test("a value opens only with its key, for its owner, and unchanged", () => {
  const key = keyOf({}, "a".repeat(32));
  const text = encrypt(key, "ann/tracker", { token: "tok-123" });
  expect(Buffer.from(text, "base64").includes("tok-123")).toBe(false);
  expect(decrypt(key, "ann/tracker", text)).toEqual({ token: "tok-123" });
  expect(decrypt(key, "bob/tracker", text)).toBeUndefined();
  expect(decrypt(keyOf({}, "b".repeat(32)), "ann/tracker", text)).toBeUndefined();
  expect(decrypt(key, "ann/tracker", text.slice(0, -8))).toBeUndefined();
});

test("the embedded database gets a private key file, and PostgreSQL needs the variable", () => {
  const home = scratchFolder("vault");
  expect(keyOf({ home })).toEqual(keyOf({ home }));
  expect(statSync(join(home, "encryption.key")).mode & 0o777).toBe(0o600);
  expect(() => keyOf({ home, databaseUrl: "postgres://db" })).toThrow("need SWITCHBOARD_ENCRYPTION_KEY");
  expect(() => keyOf({ home }, "short")).toThrow("at least 32 characters");
});
