import type { HarnessName } from "#core/constants.ts";
import type { Harness, HarnessSettings } from "./contract.ts";
import { opencode } from "./opencode/adapter.ts";
import { opencode1 } from "./opencode1/adapter.ts";
import { pi } from "./pi/adapter.ts";

export const HARNESS: Record<HarnessName, Harness> = { pi, opencode };

/**
 * Returns the harness version that the settings choose. All versions send calls with the default version's tool names.
 */
export function harnessFor(name: HarnessName, settings: HarnessSettings): Harness {
  return name === "opencode" && settings.version === 1 ? opencode1 : HARNESS[name];
}
