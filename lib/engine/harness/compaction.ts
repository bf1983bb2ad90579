import type { HarnessName } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import type { Model } from "#engine/models/model.ts";
import type { HarnessSettings } from "./contract.ts";

/** Each harness's setting names for the tokens to keep free, and for the tokens of recent turns to keep. */
const KEYS: Record<HarnessName, { free: string; kept: string }> = {
  opencode: { free: "compaction.buffer", kept: "compaction.keepTokens" },
  pi: { free: "compaction.reserveTokens", kept: "compaction.keepRecentTokens" },
};

/** By default, no harness keeps more tokens than this after a compaction. */
const USUAL_KEPT_TOKENS = 20_000;

/** Caps a default at a quarter of the context window. In a small window it would otherwise compact at every step. */
export const fitToWindow = (tokens: number, window: number): number => Math.min(tokens, Math.floor(window / 4));

export function keptTokens(harness: HarnessName, settings: HarnessSettings, { card }: Model): number {
  return Number(settings[KEYS[harness].kept] ?? fitToWindow(USUAL_KEPT_TOKENS, card.context));
}

/** Refuses settings under which the conversation would be too long again straight after each compaction. */
export function checkCompaction(harness: HarnessName, settings: HarnessSettings, { id, card }: Model): void {
  const keys = Object.values(KEYS[harness]).filter((key) => settings[key] !== undefined);
  if (keys.reduce((sum, key) => sum + Number(settings[key]), 0) < card.context) return;
  const named = keys.map((key) => `${harness}.${key} (${settings[key]})`).join(" with ");
  throw new AppError(
    "setup",
    `${named} leaves no room in the ${card.context}-token window of ${id}, so every step would compact. Lower it, or use a model with a larger window.`,
  );
}
