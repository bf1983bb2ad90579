import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { findNode, storeHeartbeat } from "./sql.ts";

/** After an outage every node looks silent. This is time enough for each to send a heartbeat. */
const SETTLE_SECONDS = 6;
const RECHECK_MS = 250;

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
    const upSeconds = await storeHeartbeat(this.services.sql, nodeUrl(this.services));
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
      const node = await findNode(this.services.sql, url);
      if (!node || node.isAlive || this.isSettled || signal.aborted) return node?.isAlive ?? false;
      await sleep(RECHECK_MS);
    }
  }

  async leave(): Promise<void> {
    await this.services.db.node.deleteMany({ where: { url: nodeUrl(this.services) } });
  }
}
