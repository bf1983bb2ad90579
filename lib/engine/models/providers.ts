import { AppError } from "#core/errors.ts";
import { notOneOf } from "#core/suggest.ts";
import type { ApiFormatName, ProviderConfig } from "#platform/config/blocks/providers.ts";
import { type Endpoint, PROVIDER_DEFAULTS, type ProviderDefaults } from "#platform/config/builtin-providers.ts";
import type { Config } from "#platform/config/load.ts";
import { apiFormatOf, type CatalogEntry, catalogPrice, loadCatalog, supportedEfforts } from "./catalog.ts";
import type { KeySource, Model, Price } from "./model.ts";

type ProviderSettings = Pick<Config, "providers"> & Partial<Pick<Config, "variables">>;

/** The limits assumed for a model that neither the config nor the catalog describes. */
const ASSUMED = { context: 128_000, maxOutput: 16_000 };

export function providerNames(config: ProviderSettings): string[] {
  return [...new Set([...PROVIDER_DEFAULTS.keys(), ...Object.keys(config.providers)])];
}

export function keySourceOf(config: ProviderSettings, prefix: string): KeySource {
  const configured = config.providers[prefix];
  if (configured?.apiKeyFrom) return { opencodeProvider: prefix };
  return { keyVariable: configured?.apiKeyEnv ?? PROVIDER_DEFAULTS.get(prefix)?.apiKeyEnv };
}

function builtinEndpoint(
  config: ProviderSettings,
  builtin: ProviderDefaults,
  name: string,
  listing: CatalogEntry | undefined,
): Partial<Endpoint> {
  return (
    builtin.endpoint?.(name, config.variables ?? {}) ?? {
      wire: listing && apiFormatOf(listing),
      baseUrl: listing?.baseUrl,
    }
  );
}

function compatOf(
  wire: ApiFormatName,
  builtin: ProviderDefaults | undefined,
  listing: CatalogEntry | undefined,
): Record<string, unknown> {
  // A Claude model on Bedrock takes its thinking setting from the same model in Anthropic's catalog.
  const claude = listing?.id.includes("anthropic.")
    ? loadCatalog("anthropic").get(listing.id.replace(/^.*anthropic\./, ""))
    : undefined;
  const claudeCompat: Record<string, unknown> = { ...claude?.compat };
  const adaptive = claude && { forceAdaptiveThinking: claudeCompat.forceAdaptiveThinking };
  const base =
    wire === "openai-chat" ? { supportsStore: false, ...(!builtin && { maxTokensField: "max_tokens" }) } : {};
  return { ...base, ...adaptive, ...(listing && apiFormatOf(listing) === wire && listing.compat), ...builtin?.compat };
}

function priceIn(models: ProviderConfig["models"], listing: CatalogEntry | undefined, name: string): Price | undefined {
  const configured = models?.[name]?.price;
  return configured
    ? { cacheRead: configured.input, cacheWrite: configured.input, ...configured }
    : listing && catalogPrice(listing);
}

function listedPrices(
  models: ProviderConfig["models"],
  catalog: ReadonlyMap<string, CatalogEntry> | undefined,
): Price[] {
  return [...Object.keys(models ?? {}), ...(catalog?.keys() ?? [])]
    .flatMap((name) => priceIn(models, catalog?.get(name), name) ?? [])
    .filter(({ input, output }) => input + output > 0);
}

/** Looks up a model by id. The part before the first `/` is the provider. The config overrides the catalog. */
export function findModel(config: ProviderSettings, id: string): Model {
  const [prefix = "", ...rest] = id.split("/");
  const name = rest.join("/");
  const known = providerNames(config);
  if (!known.includes(prefix)) throw new AppError("invalid", notOneOf(prefix, "a provider", "providers", known));

  const builtin = PROVIDER_DEFAULTS.get(prefix);
  const catalog = builtin && loadCatalog(builtin.catalog ?? prefix);
  const listing = catalog?.get(name);
  const defaults = builtin ? builtinEndpoint(config, builtin, name, listing ?? catalog?.get(builtin.defaultModel)) : {};
  const { wire = defaults.wire, baseUrl = defaults.baseUrl, models } = config.providers[prefix] ?? {};
  if (!wire || !baseUrl) throw new AppError("setup", `providers.${prefix} needs both wire and baseUrl.`);

  const configured = models?.[name];
  const price = priceIn(models, listing, name);
  const context = configured?.context ?? listing?.contextWindow ?? ASSUMED.context;
  return {
    id,
    baseUrl: baseUrl.replace(/\/+$/, ""),
    ...keySourceOf(config, prefix),
    keyIn: builtin?.keyIn,
    sessionHeader: builtin?.sessionHeader,
    price,
    providerPrices: price ? undefined : listedPrices(models, catalog),
    card: {
      name,
      wire,
      context,
      maxOutput: configured?.maxOutput ?? Math.min(listing?.maxTokens ?? ASSUMED.maxOutput, Math.floor(context / 2)),
      images: configured?.images ?? listing?.input.includes("image") ?? true,
      efforts: (configured?.reasoning ?? listing?.reasoning) ? supportedEfforts(listing) : [],
      compat: compatOf(wire, builtin, listing),
    },
  };
}

export function defaultModelId(config: Config): string | undefined {
  const hasKey = ({ keyVariable = "", opencodeProvider }: KeySource): unknown =>
    opencodeProvider ?? config.variables[keyVariable];
  const keyed = [...PROVIDER_DEFAULTS].find(([prefix]) => hasKey(keySourceOf(config, prefix)));
  return keyed && `${keyed[0]}/${keyed[1].defaultModel}`;
}

export const NO_MODEL: string =
  "No model is set up. Put a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, in the environment or in .env.local beside config.yaml, and run `config reload`. For a server of your own, set providers and defaults.model.";
