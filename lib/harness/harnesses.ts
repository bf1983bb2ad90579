import type { HarnessName } from "#core/words.ts";
import type { Harness } from "./contract.ts";
import { opencode } from "./opencode/adapter.ts";
import { pi } from "./pi/adapter.ts";

export const HARNESS: Record<HarnessName, Harness> = { pi, opencode };
