// The parts of git's receive-pack protocol that the proxy needs: the refs that a push would change, and the response.
import { AppError } from "#core/errors.ts";

const MAX_COMMAND_BYTES = 1024 * 1024;
export const FLUSH = "0000";

export interface RefUpdate {
  from: string;
  to: string;
  ref: string;
}

export interface PushRequest {
  updates: RefUpdate[];
  sideBand: boolean;
  /** The byte offset at which the pack starts. */
  length: number;
}

export const isZeroId = (commit: string): boolean => /^0+$/.test(commit);

export function pktLine(text: string): string {
  return (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;
}

/** Parses the commands at the start of a push. Returns undefined if more bytes are needed, and throws if malformed. */
export function parsePush(bytes: Buffer): PushRequest | undefined {
  const malformed = (): AppError => new AppError("invalid", "This is not a push that the proxy can read.");
  const updates: RefUpdate[] = [];
  let sideBand = false;
  for (let offset = 0; offset + 4 <= bytes.length; ) {
    const header = bytes.toString("latin1", offset, offset + 4);
    if (header === FLUSH) return { updates, sideBand, length: offset + 4 };
    const size = /^[0-9a-f]{4}$/.test(header) ? Number.parseInt(header, 16) : 0;
    if (size <= 4 || offset > MAX_COMMAND_BYTES) throw malformed();
    if (offset + size > bytes.length) return undefined;

    const [line = "", capabilities = ""] = bytes
      .toString("utf8", offset + 4, offset + size)
      .replace(/\n$/, "")
      .split("\0");
    offset += size;
    if (line.startsWith("shallow ")) continue;
    const [, from, to, ref] = /^([0-9a-f]{40}) ([0-9a-f]{40}) (\S{1,1000})$/.exec(line) ?? [];
    if (!from || !to || !ref) throw malformed();
    updates.push({ from, to, ref });
    sideBand ||= capabilities.split(" ").includes("side-band-64k");
  }
  return undefined;
}

/** Builds the report that git prints. A refusal must be sent in it, with status 200, or git hides the reason. */
export function pushReport({ updates, sideBand }: PushRequest, refusal?: string): string {
  const reason = refusal?.replace(/\s+/g, " ").slice(0, 1000);
  const lines = ["unpack ok\n", ...updates.map(({ ref }) => (reason ? `ng ${ref} ${reason}\n` : `ok ${ref}\n`))];
  const report = [...lines.map(pktLine), FLUSH];
  return sideBand ? report.map((line) => pktLine(`\x01${line}`)).join("") + FLUSH : report.join("");
}
