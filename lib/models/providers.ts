import type { Api, Model as CatalogModel } from "@earendil-works/pi-ai";
import { ANTHROPIC_MODELS } from "@earendil-works/pi-ai/providers/anthropic.models";
import { OPENAI_MODELS } from "@earendil-works/pi-ai/providers/openai.models";
import type { ProviderConfig } from "#config/blocks/providers.ts";
import type { Config } from "#config/load.ts";
import { Fault } from "#core/errors.ts";
import { notOneOf } from "#core/suggest.ts";
import { EFFORTS, type Effort } from "#core/words.ts";
import type { Model } from "./model.ts";

interface Builtin extends Required<Omit<ProviderConfig, "models">> {
  defaultModel: string;
  catalog: Record<string, CatalogModel<Api>>;
}

/** With no model named, the first of these that has a key gives its default. */
const BUILTIN: Record<string, Builtin> = {
  anthropic: {
    wire: "anthropic-messages",
    baseUrl: "https://api.anthropic.com",
    apiKeyEnv: "ANTHROPIC_API_KEY",
    defaultModel: "claude-opus-5-5",
    catalog: ANTHROPIC_MODELS,
  },
  openai: {
    wire: "openai-chat",
    baseUrl: "https://api.openai.com/v1",
    apiKeyEnv: "OPENAI_API_KEY",
    defaultModel: "gpt-6.2-sol",
    catalog: OPENAI_MODELS,
  },
};

/** For a model that neither the config nor the catalog describes. */
const ASSUMED = { context: 128_000, maxOutput: 16_000 };

function effortsOf(reasoning: boolean, listed: CatalogModel<Api> | undefined): Effort[] {
  const levels = listed?.thinkingLevelMap ?? {};
  const isUsual = (effort: Effort): boolean => effort !== "xhigh" && effort !== "max";
  return reasoning
    ? EFFORTS.filter((effort) => (levels[effort] === undefined ? isUsual(effort) : levels[effort] !== null))
    : [];
}

export function findModel(config: Pick<Config, "providers">, id: string): Model {
  const [prefix = "", ...rest] = id.split("/");
  const name = rest.join("/");
  const known = [...new Set([...Object.keys(BUILTIN), ...Object.keys(config.providers)])];
  if (!known.includes(prefix)) throw new Fault("invalid", notOneOf(prefix, "a provider", "providers", known));

  const builtin = BUILTIN[prefix];
  const { wire, baseUrl, apiKeyEnv, models } = { ...builtin, ...config.providers[prefix] };
  if (!wire || !baseUrl) throw new Fault("setup", `providers.${prefix} needs both wire and baseUrl.`);
  const own = models?.[name];
  const listed = builtin?.catalog[name];
  return {
    id,
    baseUrl: baseUrl.replace(/\/+$/, ""),
    keyVariable: apiKeyEnv,
    price: own?.price ? { cacheRead: own.price.input, cacheWrite: own.price.input, ...own.price } : listed?.cost,
    card: {
      name,
      wire,
      context: own?.context ?? listed?.contextWindow ?? ASSUMED.context,
      maxOutput: own?.maxOutput ?? listed?.maxTokens ?? ASSUMED.maxOutput,
      images: listed?.input.includes("image") ?? true,
      efforts: effortsOf(own?.reasoning ?? listed?.reasoning ?? false, listed),
      compat:
        listed?.api === wire
          ? { ...listed.compat }
          : builtin
            ? {}
            : { supportsDeveloperRole: false, supportsStore: false },
    },
  };
}

export function defaultModelId(config: Config): string | undefined {
  const keyed = Object.entries(BUILTIN).find(
    ([prefix, { apiKeyEnv }]) => config.variables[config.providers[prefix]?.apiKeyEnv ?? apiKeyEnv],
  );
  return keyed && `${keyed[0]}/${keyed[1].defaultModel}`;
}

export const NO_MODEL: string =
  "No model is set up. Put ANTHROPIC_API_KEY or OPENAI_API_KEY in the environment or in .env.local beside config.yaml, and start again. For another provider, set defaults.model.";
