// Models' limits, prices and quirks come from pi's catalog, which ships with pi and is fetched from nowhere.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Api, Model } from "@earendil-works/pi-ai";
import { EFFORTS, type Effort } from "#core/constants.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import type { Price, Rates } from "./model.ts";

export type CatalogEntry = Model<Api>;

/** pi's name for each API format. */
export const PI_API = {
  "anthropic-messages": "anthropic-messages",
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  google: "google-generative-ai",
} as const satisfies Record<ApiFormatName, Api>;

const load = createRequire(import.meta.url);
const loaded = new Map<string, ReadonlyMap<string, CatalogEntry>>();

/** Returns one provider's models by name. Providers are loaded on demand, because loading all takes about 200 ms. */
export function loadCatalog(provider: string): ReadonlyMap<string, CatalogEntry> {
  let models = loaded.get(provider);
  if (!models) {
    const module = load(fileURLToPath(import.meta.resolve(`@earendil-works/pi-ai/providers/${provider}.models`)));
    models = new Map(Object.entries(module[`${provider.toUpperCase().replaceAll("-", "_")}_MODELS`]));
    loaded.set(provider, models);
  }
  return models;
}

/** The catalogs of the makers whose models other providers resell, by how those models' names start. */
const MAKERS = { anthropic: /^claude-/, openai: /^(gpt-|o\d)/, google: /^gemini-/ };

export const isFromMaker = ({ provider }: CatalogEntry): boolean => Object.hasOwn(MAKERS, provider);

/**
 * Finds a model in its maker's catalog, by the name that a gateway or a cloud gives it, such as
 * `anthropic/claude-opus-4.8`, `us.anthropic.claude-haiku-4-5-20251001-v1:0` or `claude-haiku-4-5@20251001`.
 */
export function recogniseModel(name: string): CatalogEntry | undefined {
  const bare = name
    .toLowerCase()
    .replace(/^(.*\/)?([a-z-]+\.)*/, "")
    .replace(/(-v\d+(:\d+)?|@default)$/, "")
    .replace("@", "-");
  const [maker] = Object.entries(MAKERS).find(([, start]) => start.test(bare)) ?? [];
  if (!maker) return undefined;
  const id = maker === "anthropic" ? bare.replaceAll(".", "-") : bare;
  return loadCatalog(maker).get(id) ?? loadCatalog(maker).get(id.replace(/-\d{4}-?\d\d-?\d\d$/, ""));
}

export function apiFormatOf({ api }: CatalogEntry): ApiFormatName | undefined {
  if (api === "azure-openai-responses") return "openai-responses";
  if (api === "google-vertex") return "google";
  return (Object.keys(PI_API) as ApiFormatName[]).find((wire) => PI_API[wire] === api);
}

/** Returns the supported efforts. `xhigh` and `max` count only if listed; other levels count unless set to null. */
export function supportedEfforts(listing: CatalogEntry | undefined): Effort[] {
  const levels = listing?.thinkingLevelMap ?? {};
  return EFFORTS.filter((effort) =>
    levels[effort] === undefined ? effort !== "xhigh" && effort !== "max" : levels[effort] !== null,
  );
}

/** The catalog has 0 when a model has no separate cache rate. Those tokens cost the same as other input. */
function withCacheRates<Listed extends Rates>(rates: Listed): Listed {
  return { ...rates, cacheRead: rates.cacheRead || rates.input, cacheWrite: rates.cacheWrite || rates.input };
}

export function catalogPrice({ id, provider, cost }: CatalogEntry): Price | undefined {
  // OpenRouter's routers are listed at 0, but cost as much as the model that they pick.
  if (provider === "openrouter" && cost.output <= 0 && !id.includes("free")) return undefined;
  return { ...withCacheRates(cost), tiers: cost.tiers?.map(withCacheRates) };
}
