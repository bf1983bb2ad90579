import { setTimeout as sleep } from "node:timers/promises";
import type { HarnessName } from "#core/constants.ts";
import { logError } from "#core/log.ts";
import type { Conversation, ConversationSpec, HarnessEvent, HarnessSettings, Host, HostServices } from "./contract.ts";
import { harnessFor } from "./harnesses.ts";
import { watchHealth } from "./health.ts";

/** Runs that keep losing their host are spread over this many hosts, repeatedly, until the culprit is alone. */
const HOSTS_PER_SUSPICION_LEVEL = 4;
/** A request can fail shortly before the host's exit is reported. */
const EXIT_GRACE_MS = 1000;

/** Which host a conversation needs. */
export interface Placement {
  harness: HarnessName;
  settings: HarnessSettings;
  /** Level 0 uses the shared host. Runs at a higher level share hosts only with runs at the same level. */
  suspicion?: number;
}

interface Slot extends Required<Placement> {
  host: Promise<Host>;
  listeners: Set<(event: HarnessEvent) => void>;
  /** A draining host takes no new conversations, and stops when its last one closes. */
  draining: boolean;
  /** Whether it has had no conversation since the last call of `stopIdle`. */
  idle: boolean;
}

/** Keeps one shared host for each harness in use. To replace one, a new one starts while the old one drains. */
export class Hosts {
  private readonly services: Required<HostServices>;
  private readonly slots = new Set<Slot>();

  constructor(services: Required<HostServices>) {
    this.services = services;
  }

  /** Returns the shared host, and starts it if necessary. */
  warm(harness: HarnessName, settings: HarnessSettings): Promise<Host> {
    return this.slotFor({ harness, settings }).host;
  }

  /** Opens a conversation. If the host dies, `onEvent` receives `lost` before any pending call rejects. */
  async open(
    placement: Placement,
    spec: ConversationSpec,
    onEvent: (event: HarnessEvent) => void,
  ): Promise<Conversation> {
    const listener = (event: HarnessEvent): void => onEvent(event);
    // Retry once, because a healthy host can be killed while it starts.
    const { slot, host } = await this.join(placement, listener).catch(() => this.join(placement, listener));
    const leave = (): void => {
      slot.listeners.delete(listener);
      this.stopDrained();
    };
    const rethrowAfterExit = async (error: unknown): Promise<never> => {
      await Promise.race([host.exited, sleep(EXIT_GRACE_MS)]);
      throw error;
    };
    try {
      const conversation = await host.open(spec, onEvent).catch(rethrowAfterExit);
      return {
        facts: conversation.facts,
        send: (message) => conversation.send(message).catch(rethrowAfterExit),
        close: () => conversation.close().finally(leave),
      };
    } catch (error) {
      leave();
      throw error;
    }
  }

  /** Stops each host that has had no conversation since the last call, unless its harness is to be kept. */
  stopIdle(kept: readonly HarnessName[]): void {
    for (const slot of this.slots) {
      if (slot.idle && !kept.includes(slot.harness)) this.retire(slot);
      slot.idle = slot.listeners.size === 0;
    }
  }

  stop(): void {
    for (const slot of this.slots) this.retire(slot);
  }

  private async join(
    placement: Placement,
    listener: (event: HarnessEvent) => void,
  ): Promise<{ slot: Slot; host: Host }> {
    const slot = this.slotFor(placement);
    slot.listeners.add(listener);
    slot.idle = false;
    return { slot, host: await slot.host };
  }

  private slotFor({ harness, settings, suspicion = 0 }: Placement): Slot {
    const peers = [...this.slots].filter((slot) => slot.harness === harness && slot.suspicion === suspicion);
    for (const slot of peers) slot.draining ||= JSON.stringify(slot.settings) !== JSON.stringify(settings);
    this.stopDrained();
    const open = peers.filter(({ draining }) => !draining).toSorted((a, b) => a.listeners.size - b.listeners.size);
    return (
      (open.length >= (suspicion === 0 ? 1 : HOSTS_PER_SUSPICION_LEVEL) && open[0]) ||
      this.start({ harness, settings, suspicion })
    );
  }

  private start(placement: Required<Placement>): Slot {
    const host = harnessFor(placement.harness, placement.settings).startHost(this.services, placement.settings);
    const slot: Slot = { ...placement, host, listeners: new Set(), draining: false, idle: false };
    this.slots.add(slot);
    host.then(
      (started) => this.monitor(slot, started),
      () => this.slots.delete(slot),
    );
    return slot;
  }

  private monitor(slot: Slot, host: Host): void {
    watchHealth(this.services, slot.harness, host, () => {
      slot.draining = true;
      this.stopDrained();
    });
    host.exited.then(() => {
      const wasShared = this.slots.delete(slot) && !slot.draining && slot.suspicion === 0;
      const alone = slot.listeners.size === 1;
      for (const listener of [...slot.listeners]) listener({ type: "lost", alone });
      if (wasShared) this.warm(slot.harness, slot.settings).catch(logError(`${slot.harness} did not start again`));
    });
  }

  private stopDrained(): void {
    for (const slot of this.slots)
      if (slot.listeners.size === 0 && (slot.draining || slot.suspicion > 0)) this.retire(slot);
  }

  private retire(slot: Slot): void {
    this.slots.delete(slot);
    slot.host.then(
      (host) => host.stop(),
      () => {},
    );
  }
}
