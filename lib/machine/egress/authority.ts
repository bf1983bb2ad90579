// The certificate authority that only this node's sandboxes trust. Its key stays in the data folder, which no sandbox sees.
import { KeyObject } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import type { Env } from "#core/env.ts";
import { memoize } from "#core/memoize.ts";

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 24 * 3600 * 1000;
const LIFETIME_MS = 20 * 365 * DAY_MS;

/** Most starts need no new certificate, so they do not pay for loading the library. */
async function loadLibrary(): Promise<typeof import("@peculiar/x509")> {
  await import("reflect-metadata");
  return import("@peculiar/x509");
}

const generateKeys = (): Promise<CryptoKeyPair> => crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
const toPem = (key: CryptoKey): string => String(KeyObject.from(key).export({ type: "pkcs8", format: "pem" }));

export async function createAuthority(): Promise<KeyPair> {
  const x509 = await loadLibrary();
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // Clients find an issuer by its name, so no two authorities may share one.
    name: `CN=Switchboard sandbox CA ${crypto.randomUUID()}`,
    keys,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + LIFETIME_MS),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key: toPem(keys.privateKey) };
}

/** Returns a server certificate for a host name or an IP address. */
export async function issueCertificate(authority: KeyPair, host: string): Promise<KeyPair> {
  const x509 = await loadLibrary();
  const issuer = new x509.X509Certificate(authority.cert);
  const issuerKey = x509.PemConverter.decodeFirst(authority.key);
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    subject: "CN=Switchboard egress proxy",
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await crypto.subtle.importKey("pkcs8", issuerKey, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    notBefore: issuer.notBefore,
    notAfter: issuer.notAfter,
    extensions: [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      // Python refuses a certificate that lacks this.
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  return { cert: certificate.toString("pem"), key: toPem(keys.privateKey) };
}

const creating = new Map<string, Promise<void>>();

async function storeNewAuthority(file: string): Promise<void> {
  writeFileSync(`${file}.new`, JSON.stringify(await createAuthority()), { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}

/** Returns this node's authority, which is created on first use. */
export async function sandboxAuthority({ home }: Env): Promise<KeyPair> {
  const file = join(home, "sandbox-ca.json");
  if (!existsSync(file)) {
    const stored = creating.get(file) ?? storeNewAuthority(file).finally(() => creating.delete(file));
    creating.set(file, stored);
    await stored;
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

const issuedBy = memoize((_env: Env) => new Map<string, Promise<KeyPair>>());

/** Returns the certificate that the proxy shows a sandbox in place of a registry's own. */
export async function certificateFor(env: Env, host: string): Promise<KeyPair> {
  const authority = await sandboxAuthority(env);
  const issued = issuedBy(env);
  const name = `${host} ${authority.cert}`;
  const certificate = issued.get(name) ?? issueCertificate(authority, host);
  issued.set(name, certificate);
  return certificate;
}
