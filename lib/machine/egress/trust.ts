// Which certificates the proxy trusts in a registry, and which a sandbox trusts.
import { existsSync, realpathSync } from "node:fs";
import { createSecureContext, getCACertificates, rootCertificates, type SecureContext } from "node:tls";
import { memoize } from "#core/memoize.ts";
import type { Config } from "#platform/config/load.ts";
import { readCertificates, registrySettings, splitCertificates } from "./registries/settings.ts";

/** The file in which the system keeps the authorities that it trusts, on Debian's family or on Fedora's. */
export const SYSTEM_BUNDLE: string | undefined = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
]
  .filter(existsSync)
  .map((path) => realpathSync(path))[0];

/** Returns the authorities that the host's system and package managers trust, in PEM. */
export const hostBundle: (config: Config) => string = memoize((config) => {
  const system = SYSTEM_BUNDLE ? readCertificates(SYSTEM_BUNDLE) : rootCertificates.join("\n");
  const configured = Object.values(registrySettings(config).certificates);
  return [...new Set([system, ...configured].flatMap(splitCertificates))].join("");
});

/** Returns the TLS context that verifies real registries. It never includes the sandboxes' authority. */
export const registryTrust: (config: Config) => SecureContext = memoize((config) => {
  const all = [hostBundle(config), ...getCACertificates("default")].flatMap(splitCertificates);
  return createSecureContext({ ca: [...new Set(all)] });
});

/** Whether a connection failed because the other side's certificate could not be verified. */
export function isCertificateError(error: unknown): boolean {
  return error instanceof Error && "code" in error && /CERT|^UNABLE_TO_VERIFY_/.test(String(error.code));
}
