import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { AppError, messageOf } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { ensureLfsObject, lfsObjectPath, MAX_POINTER_BYTES, parsePointer } from "../lfs/store.ts";
import type { Mirror } from "../mirror.ts";
import { type PushedFile, readPushedFiles } from "./files.ts";
import { toPieces } from "./pieces.ts";
import type { PushedObjects } from "./quarantine.ts";
import type { SecretMatch } from "./secret-rules.ts";
import { searchForSecrets } from "./secret-search.ts";

/** A larger file is streamed. */
const MAX_HELD_BYTES = 4 * MIB;
const MAX_FINDINGS = 5;

interface Secret extends Pick<SecretMatch, "kind" | "line"> {
  /** Identifies the secret without revealing it. */
  fingerprint: string;
  /** The id of the Git LFS object that holds it, if one does. */
  lfsId?: string;
}

export type SecretFinding = Secret & Pick<PushedFile, "commit" | "path">;

export interface SecretScan extends PushedObjects {
  mirror: Mirror;
  files: readonly PushedFile[];
  /** The fingerprints that a person has allowed. */
  allowed: readonly string[];
  signal: AbortSignal;
}

type File = PushedFile & { bytes?: Buffer };

/** Searches the files of one push. */
class Scanner {
  private readonly services: Services;
  private readonly scan: SecretScan;

  constructor(services: Services, scan: SecretScan) {
    this.services = services;
    this.scan = scan;
  }

  /** Yields the secrets in a file. For a Git LFS pointer, they are those in the content that it stands for. */
  async *secretsIn({ path, id, bytes }: File): AsyncGenerator<Secret> {
    const { mirror, stream, signal } = this.scan;
    const object = bytes && bytes.length <= MAX_POINTER_BYTES ? parsePointer(bytes) : undefined;
    // A pointer whose content is missing is refused later, for that reason.
    if (object && !(await ensureLfsObject(this.services, mirror, object, signal))) return;
    const held = path === undefined ? bytes?.subarray(bytes.indexOf("\n\n") + 2) : bytes;
    const chunks = object ? createReadStream(lfsObjectPath(mirror, object.oid)) : held ? [held] : stream(id);
    for await (const { text, linesBefore, end } of toPieces(chunks))
      for (const { kind, line, offset, text: secret } of await this.search(path ?? "message", text)) {
        const fingerprint = hash("sha256", secret).slice(0, 12);
        if (offset < end) yield { kind, line: linesBefore + line, fingerprint, lfsId: object?.oid };
      }
  }

  /** Returns the fingerprints of what a file already held, in a parent or, as for a backport, on the default branch. */
  async knownSecretsOf({ commit, path, before }: File): Promise<Set<string>> {
    const { read, mirror } = this.scan;
    const known = new Set<string>();
    if (path === undefined) return known;
    const earlier: PushedFile[] = [];
    for (const name of [...before, `${mirror.head}:${path}`]) {
      const id = String(await read(["rev-parse", "--verify", "--quiet", name]).catch(() => "")).trim();
      const type = id && String(await read(["cat-file", "-t", id]).catch(() => "")).trim();
      if (type === "blob") earlier.push({ commit, path, id, before: [] });
    }
    for await (const file of readPushedFiles(read, earlier, MAX_HELD_BYTES))
      for await (const { fingerprint } of this.secretsIn(file)) known.add(fingerprint);
    return known;
  }

  private search(path: string, text: string): Promise<SecretMatch[]> {
    return searchForSecrets(this.services.env.root, { path, text }, this.scan.signal).catch((error) => {
      throw new AppError("unavailable", `${path} could not be scanned for secrets. ${messageOf(error.cause ?? error)}`);
    });
  }
}

/** Returns the first secrets that a push would add to the repo, in any of its commits. */
export async function scanForSecrets(services: Services, scan: SecretScan): Promise<SecretFinding[]> {
  if (scan.files.length === 0) return [];
  const scanner = new Scanner(services, scan);
  const found = new Map<string, SecretFinding>();
  for await (const file of readPushedFiles(scan.read, scan.files, MAX_HELD_BYTES)) {
    let known: Set<string> | undefined;
    for await (const secret of scanner.secretsIn(file)) {
      const { fingerprint } = secret;
      if (found.has(fingerprint) || scan.allowed.includes(fingerprint)) continue;
      known ??= await scanner.knownSecretsOf(file);
      if (!known.has(fingerprint)) found.set(fingerprint, { ...secret, commit: file.commit, path: file.path });
      if (found.size === MAX_FINDINGS) return [...found.values()];
    }
  }
  return [...found.values()];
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
