import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { bearerToken } from "#core/http.ts";

/** Each holds the body's HMAC-SHA256 in hex. GitHub and Jira put `sha256=` before it. */
const SIGNATURE_HEADERS = [
  "x-hub-signature-256",
  "x-hub-signature",
  "sentry-hook-signature",
  "linear-signature",
  "x-grafana-alerting-signature",
];

/** Compares hashes, so that the time taken reveals neither the secret nor its length. */
const isSame = (given: string, wanted: string): boolean =>
  timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", wanted, "buffer"));

/** Whether a request carries the secret as a bearer token, or a signature that was made with it. */
export function isSigned(headers: Headers, body: Buffer, secret: string): boolean {
  if (isSame(bearerToken(headers) ?? "", secret)) return true;
  const wanted = createHmac("sha256", secret).update(body).digest("hex");
  const signatures = SIGNATURE_HEADERS.flatMap((name) => headers.get(name) ?? []);
  return signatures.some((given) => isSame(given.toLowerCase().replace(/^sha256=/, ""), wanted));
}
