import { readFileSync } from "node:fs";
import type { HarnessName } from "#core/constants.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Host } from "./contract.ts";

const TICK_MS = 1000;
const TICKS_PER_PING = 3;

function residentMb(pid: number): number {
  try {
    return Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** Kills a host that stops responding. A host over its memory limit is drained, and is killed at twice the limit. */
export function watchHealth(
  { config }: Pick<Services, "config">,
  harness: HarnessName,
  host: Host,
  drain: () => void,
): void {
  function kill(why: string): void {
    log.warn({ harness, pid: host.pid }, `killed a host that ${why}`);
    host.stop();
  }
  // Count ticks instead of clock time, so that a pause of the whole node is not blamed on the host.
  let silentTicks = 0;
  const onResponse = (): void => {
    silentTicks = 0;
  };
  const timer = setInterval(() => {
    const { hostSilenceSeconds, hostMemoryMb } = config.current.limits;
    if (++silentTicks > TICKS_PER_PING + hostSilenceSeconds) return kill("stopped answering");
    if (silentTicks !== TICKS_PER_PING) return;
    host.ping().then(onResponse, onResponse);
    const used = residentMb(host.pid);
    if (used > 2 * hostMemoryMb) kill(`used ${Math.round(used)} MB`);
    else if (used > hostMemoryMb) drain();
  }, TICK_MS).unref();
  host.exited.then(() => clearInterval(timer));
}
