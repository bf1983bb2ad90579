import { hash, X509Certificate } from "node:crypto";
import { splitCertificates } from "./settings.ts";

const MAGIC = 0xfeedfeed;
const VERSION = 2;
const TRUSTED_CERTIFICATE = 2;

function integer(value: number, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

const name = (text: string): Buffer[] => [integer(text.length, 2), Buffer.from(text)];

/** Returns certificates as a JKS trust store, which every version of Java reads. The server may have no `keytool`. */
export function javaTrustStore(pem: string): Buffer {
  const entries = splitCertificates(pem).map((certificate, index) => {
    const { raw } = new X509Certificate(certificate);
    const created = Buffer.alloc(8);
    return [
      integer(TRUSTED_CERTIFICATE, 4),
      ...name(`ca${index}`),
      created,
      ...name("X.509"),
      integer(raw.length, 4),
      raw,
    ];
  });
  const body = Buffer.concat([integer(MAGIC, 4), integer(VERSION, 4), integer(entries.length, 4), ...entries.flat()]);
  // The format ends with a digest of Java's default password, a fixed phrase and the contents.
  const signed = Buffer.concat([Buffer.from("changeit", "utf16le").swap16(), Buffer.from("Mighty Aphrodite"), body]);
  return Buffer.concat([body, hash("sha1", signed, "buffer")]);
}
