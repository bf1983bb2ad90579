import { hash } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { decodeText, encodingOf } from "#core/encoding.ts";
import { builtPath } from "#core/env.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { type PushedFile, readPushedFiles } from "./files.ts";
import type { ReadObjects } from "./quarantine.ts";
import type { SecretMatch } from "./secret-rules.ts";

const MAX_FILE_BYTES = 20 * MIB;
const FILE_TIMEOUT_MS = 60_000;
const MAX_FINDINGS = 5;

export interface SecretFinding extends Omit<SecretMatch, "text">, Pick<PushedFile, "commit" | "path"> {
  /** Identifies the secret without revealing it. */
  fingerprint: string;
}

export interface SecretScan {
  read: ReadObjects;
  files: readonly PushedFile[];
  /** The default branch's tip. What it has in the same file is not new, as in a backport. */
  trusted: string;
  /** The fingerprints that a person has allowed. */
  allowed: readonly string[];
}

const isBinary = (bytes: Buffer): boolean => encodingOf(bytes) === "utf-8" && bytes.subarray(0, 8000).includes(0);

async function earlierVersions({ read, trusted }: SecretScan, { path, before }: PushedFile): Promise<string[]> {
  const names = path === undefined ? [] : [...before, `${trusted}:${path}`];
  return Promise.all(names.map((name) => read(["cat-file", "blob", name]).then(decodeText, () => "")));
}

/** Returns the first secrets that a push would add to the repo, in any of its commits. */
export async function scanForSecrets({ env }: Services, scan: SecretScan): Promise<SecretFinding[]> {
  if (scan.files.length === 0) return [];
  const worker = new Worker(builtPath(env.root, "secret-scan.js"));
  const failed = once(worker, "error").then(([error]) => error);
  async function matchesIn(path: string, text: string): Promise<SecretMatch[]> {
    worker.postMessage({ path, text });
    const reply = once(worker, "message", { signal: AbortSignal.timeout(FILE_TIMEOUT_MS) });
    const [matches] = await Promise.race([reply, failed.then((error) => Promise.reject(error))]).catch((error) => {
      throw new AppError("unavailable", `${path} could not be scanned for secrets. ${messageOf(error)}`);
    });
    return matches;
  }

  const found = new Map<string, SecretFinding>();
  try {
    for await (const { bytes, ...file } of readPushedFiles(scan.read, scan.files, MAX_FILE_BYTES)) {
      if (isBinary(bytes)) continue;
      const { commit, path } = file;
      const whole = decodeText(bytes);
      const matches = await matchesIn(path ?? "message", path ? whole : whole.slice(whole.indexOf("\n\n") + 2));
      const earlier = matches.length > 0 ? await earlierVersions(scan, file) : [];
      for (const { text, ...match } of matches) {
        const fingerprint = hash("sha256", text).slice(0, 12);
        if (found.has(fingerprint) || scan.allowed.includes(fingerprint)) continue;
        if (!earlier.some((old) => old.includes(text))) found.set(fingerprint, { ...match, commit, path, fingerprint });
      }
      if (found.size >= MAX_FINDINGS) break;
    }
  } finally {
    await worker.terminate();
  }
  return [...found.values()].slice(0, MAX_FINDINGS);
}

export function explainSecrets(findings: readonly SecretFinding[], threadId: string): string {
  const places = findings.map(
    ({ path, line, kind, commit }) =>
      `${path ? `${path}:${line}` : `line ${line} of the message`} (${kind}, in commit ${commit.slice(0, 7)})`,
  );
  const fingerprints = findings.map(({ fingerprint }) => fingerprint).join(" ");
  return [
    `Nothing was pushed, because this looks like a secret: ${places.join(", ")}.`,
    "Take it out of the commit that added it, since a later commit would leave it in the history.",
    `If it is not a real secret, do not disguise it. Ask a person to allow it with: secrets allow ${threadId} ${fingerprints}`,
  ].join(" ");
}
