import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";

/** Shorter than a job's heartbeat limit, so that a job is never passed back to the silent node that lost it. */
const ALIVE_SECONDS = 7;
/** After an outage every node looks silent. This is time enough for each to send a heartbeat. */
const SETTLE_SECONDS = 6;
const RECHECK_MS = 250;

const BEAT = `
INSERT INTO nodes (url, "seenAt") VALUES ($1, now()) ON CONFLICT (url) DO UPDATE SET "seenAt" = now()
RETURNING extract(epoch FROM now() - pg_postmaster_start_time())::float8 AS "upSeconds"`;
const IS_ALIVE = `SELECT "seenAt" > now() - interval '${ALIVE_SECONDS} seconds' AS "isAlive" FROM nodes WHERE url = $1`;

const seconds = (): number => performance.now() / 1000;

/** Sends this node's heartbeat, and checks whether other nodes are alive. */
export class Presence {
  private readonly services: Services;
  private lastBeat?: number;
  private settlesAt = 0;

  constructor(services: Services) {
    this.services = services;
  }

  async beat(): Promise<void> {
    const [{ upSeconds = 0 } = {}] = await this.services.sql.query<{ upSeconds: number }>(BEAT, [
      nodeUrl(this.services),
    ]);
    const reachableFor = this.isCutOff ? 0 : upSeconds;
    this.lastBeat = seconds();
    this.settlesAt = Math.max(this.settlesAt, this.lastBeat - reachableFor + SETTLE_SECONDS);
  }

  private get isCutOff(): boolean {
    return this.lastBeat !== undefined && seconds() - this.lastBeat > SETTLE_SECONDS;
  }

  /** Whether the database has been reachable for long enough that a silent node must be gone. */
  get isSettled(): boolean {
    return !this.isCutOff && seconds() >= this.settlesAt;
  }

  /** Just after an outage, this waits until the node has had its chance to answer. */
  async isAlive(url: string, signal: AbortSignal): Promise<boolean> {
    for (;;) {
      const [node] = await this.services.sql.query<{ isAlive: boolean }>(IS_ALIVE, [url]);
      if (!node || node.isAlive || this.isSettled || signal.aborted) return node?.isAlive ?? false;
      await sleep(RECHECK_MS);
    }
  }

  async leave(): Promise<void> {
    await this.services.db.node.deleteMany({ where: { url: nodeUrl(this.services) } });
  }
}
