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

export function keptTokens(harness: HarnessName, settings: HarnessSettings, { card }: Model): number {
  return Number(settings[KEYS[harness].kept] ?? Math.min(USUAL_KEPT_TOKENS, Math.floor(card.context / 4)));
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
