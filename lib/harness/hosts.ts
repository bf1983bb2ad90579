import type { Services } from "#core/services.ts";
import type { HarnessName } from "#core/words.ts";
import type { Conversation, ConversationSpec, HarnessEvent, HarnessSettings, Host } from "./contract.ts";
import { HARNESS } from "./harnesses.ts";

declare module "#core/services.ts" {
  interface Services {
    hosts: Hosts;
  }
}

interface Slot {
  settings: string;
  host: Promise<Host>;
  conversations: number;
}

/** Keeps one warm host per harness. When its settings change, a new one starts while the old one drains. */
export class Hosts {
  private readonly services: Services;
  private readonly current = new Map<HarnessName, Slot>();
  private readonly slots = new Set<Slot>();

  constructor(services: Services) {
    this.services = services;
  }

  async warm(name: HarnessName, settings: HarnessSettings): Promise<void> {
    await this.slotFor(name, settings).host;
  }

  async open(
    name: HarnessName,
    settings: HarnessSettings,
    spec: ConversationSpec,
    onEvent: (event: HarnessEvent) => void,
  ): Promise<Conversation> {
    const slot = this.slotFor(name, settings);
    slot.conversations++;
    const leave = (): void => {
      slot.conversations--;
      this.stopDrained();
    };
    try {
      const conversation = await (await slot.host).open(spec, onEvent);
      return { ...conversation, close: () => conversation.close().finally(leave) };
    } catch (error) {
      leave();
      throw error;
    }
  }

  stop(): void {
    for (const slot of this.slots) this.retire(slot);
  }

  private slotFor(name: HarnessName, settings: HarnessSettings): Slot {
    const existing = this.current.get(name);
    if (existing?.settings === JSON.stringify(settings)) return existing;

    const slot = {
      settings: JSON.stringify(settings),
      host: HARNESS[name].startHost(this.services, settings),
      conversations: 0,
    };
    const forget = (): void => {
      this.slots.delete(slot);
      if (this.current.get(name) === slot) this.current.delete(name);
    };
    slot.host.then((host) => host.exited).then(forget, forget);
    this.slots.add(slot);
    this.current.set(name, slot);
    this.stopDrained();
    return slot;
  }

  private stopDrained(): void {
    const inUse = new Set(this.current.values());
    for (const slot of this.slots) if (slot.conversations === 0 && !inUse.has(slot)) this.retire(slot);
  }

  private retire(slot: Slot): void {
    this.slots.delete(slot);
    slot.host.then(
      (host) => host.stop(),
      () => {},
    );
  }
}
