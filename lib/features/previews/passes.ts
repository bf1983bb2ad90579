// How a preview's host knows its visitor. The dashboard seals the visitor's sign-in into a pass for one preview, which
// that host keeps in a cookie. The sign-in is checked again for later requests, so signing out or losing access
// ends the visit.
import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { parse } from "cookie";
import type { Services } from "#core/services.ts";

export const PASS_COOKIE = "switchboard-preview";
export const ENTER_PATH = "/.switchboard/enter";

const IV_BYTES = 12;
const TAG_BYTES = 16;

export interface Pass {
  /** The headers that signed the visitor in to the dashboard. */
  credentials: Record<string, string>;
  expiresAt: number;
}

/** Each preview has its own key, so that one's pass opens no other. Its port may differ from node to node. */
const keyFor = ({ secrets }: Services, previewUrl: string): Buffer =>
  hash("sha256", `${secrets.session} ${new URL(previewUrl).hostname}`, "buffer");

export function credentialsIn(headers: Headers): Pass["credentials"] {
  const authorization = headers.get("authorization");
  const session = Object.entries(parse(headers.get("cookie") ?? "")).filter(([name]) => name.endsWith("session-token"));
  return authorization ? { authorization } : { cookie: session.map((pair) => pair.join("=")).join("; ") };
}

export function sealPass(
  services: Services,
  previewUrl: string,
  credentials: Pass["credentials"],
  seconds: number,
): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keyFor(services, previewUrl), iv);
  const pass: Pass = { credentials, expiresAt: Date.now() + seconds * 1000 };
  return Buffer.concat([iv, cipher.update(JSON.stringify(pass)), cipher.final(), cipher.getAuthTag()]).toString(
    "base64url",
  );
}

export function openPass(services: Services, previewUrl: string, sealed = ""): Pass | undefined {
  const bytes = Buffer.from(sealed, "base64url");
  try {
    const options = { authTagLength: TAG_BYTES };
    const decipher = createDecipheriv(
      "aes-256-gcm",
      keyFor(services, previewUrl),
      bytes.subarray(0, IV_BYTES),
      options,
    );
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const pass: Pass = JSON.parse(
      String(Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()])),
    );
    return pass.expiresAt > Date.now() ? pass : undefined;
  } catch {
    return undefined;
  }
}
