import type { Services } from "#core/services.ts";
import { CATEGORIES, type Category } from "#platform/config/blocks/memory.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolveUnder } from "#platform/config/resolve.ts";

const DEFAULTS = {
  categories: CATEGORIES as readonly Category[],
  save: "review" as "review" | "auto",
  "ambient.enabled": true,
  "ambient.maxRows": 6,
  "ambient.maxChars": 2000,
  "ambient.timeoutMs": 1500,
  "handoff.enabled": true,
  messaging: true,
};

export type Settings = typeof DEFAULTS;

export async function loadSettings({ db, config }: Services, who: Parameters<typeof loadLayers>[2]): Promise<Settings> {
  return { ...DEFAULTS, ...resolveUnder(await loadLayers(db, config.current, who), "memory") };
}
