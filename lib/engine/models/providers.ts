import { AppError } from "#core/errors.ts";
import { didYouMean, notOneOf } from "#core/suggest.ts";
import type { ApiFormatName, ProviderConfig } from "#platform/config/blocks/providers.ts";
import { builtinProvider, PROVIDER_DEFAULTS, type ProviderDefaults } from "#platform/config/builtin-providers.ts";
import type { Endpoint } from "#platform/config/cloud-endpoints.ts";
import type { Config } from "#platform/config/load.ts";
import {
  apiFormatOf,
  type CatalogEntry,
  catalogPrice,
  isFromMaker,
  loadCatalog,
  recogniseModel,
  supportedEfforts,
} from "./catalog.ts";
import { takesCredentials } from "./keys.ts";
import type { KeySource, Model, Price } from "./model.ts";

type ProviderSettings = Pick<Config, "providers"> & Partial<Pick<Config, "variables">>;

/** The limits assumed for a model that neither the config nor the catalog describes. */
const ASSUMED = { context: 128_000, maxOutput: 16_000 };

export function providerNames(config: ProviderSettings): string[] {
  return [...new Set([...PROVIDER_DEFAULTS.keys(), ...Object.keys(config.providers)])];
}

export function keySourceOf(config: ProviderSettings, prefix: string): KeySource {
  const configured = config.providers[prefix];
  const { auth, apiKeyFrom, apiKeyEnv, headers } = configured ?? {};
  if (auth) return { cloud: auth, headers };
  if (apiKeyFrom) return { opencodeProvider: prefix, headers };
  return { keyVariable: apiKeyEnv ?? builtinProvider(prefix, configured)?.apiKeyEnv, headers };
}

const catalogOf = (prefix: string, builtin: ProviderDefaults): ReadonlyMap<string, CatalogEntry> =>
  loadCatalog(builtin.catalog ?? prefix);

/** Returns the catalog entry that a model's `like` names. */
function listingLike(id: string, like: string): CatalogEntry {
  const [prefix = "", ...rest] = like.split("/");
  const name = rest.join("/");
  const builtin = PROVIDER_DEFAULTS.get(prefix);
  const catalog = builtin && catalogOf(prefix, builtin);
  const listing = catalog && (catalog.get(name) ?? recogniseModel(name));
  if (listing) return listing;
  const hint = catalog ? didYouMean(name, [...catalog.keys()]) : didYouMean(prefix, [...PROVIDER_DEFAULTS.keys()]);
  throw new AppError("setup", `${id} is like ${like}, but the catalog has no such model${hint || "."}`);
}

function endpointOf(
  config: ProviderSettings,
  prefix: string,
  model: { name: string; like: string },
): Endpoint & { baseUrl: string } {
  const configured = config.providers[prefix];
  const builtin = builtinProvider(prefix, configured);
  const catalog = builtin && catalogOf(prefix, builtin);
  const listing = catalog && (catalog.get(model.name) ?? catalog.get(model.like) ?? catalog.get(builtin.defaultModel));
  const defaults: Partial<Endpoint> = builtin?.endpoint?.(model, config.variables ?? {}) ?? {
    wire: listing && apiFormatOf(listing),
    baseUrl: listing?.baseUrl,
  };
  const { wire = defaults.wire, baseUrl = defaults.baseUrl } = configured ?? {};
  if (!baseUrl && builtin?.addressEnv)
    throw new AppError(
      "setup",
      `${prefix} has no address. Set ${builtin.addressEnv} in the environment or .env.local.`,
    );
  if (!wire || !baseUrl) throw new AppError("setup", `providers.${prefix} needs both wire and baseUrl.`);
  const envelope = wire === defaults.wire ? defaults.envelope : undefined;
  return { ...defaults, envelope, wire, baseUrl: baseUrl.replace(/\/+$/, "") };
}

/** What holds for a model wherever it is served. Its maker's other entries describe features of the maker's own API. */
const PORTABLE_COMPAT = [
  "forceAdaptiveThinking",
  "supportsMidConvoEffort",
  "supportsTemperature",
  "thinkingConfig",
  "requiresToolCallId",
];

function compatOf(
  wire: ApiFormatName,
  builtin: ProviderDefaults | undefined,
  listing: CatalogEntry | undefined,
  original: CatalogEntry | undefined,
): Record<string, unknown> {
  // Most servers know only `max_tokens`, which OpenAI's own models refuse.
  const takesMaxTokens = !builtin && original?.provider !== "openai" && original?.provider !== "azure";
  const base = wire === "openai-chat" && {
    supportsStore: false,
    ...(takesMaxTokens && { maxTokensField: "max_tokens" }),
  };
  if (listing && apiFormatOf(listing) === wire) return { ...base, ...listing.compat, ...builtin?.compat };
  const inherited = Object.entries(original && apiFormatOf(original) === wire ? { ...original.compat } : {}).filter(
    ([field]) => (original && !isFromMaker(original)) || PORTABLE_COMPAT.includes(field),
  );
  return { ...base, ...Object.fromEntries(inherited), ...builtin?.compat };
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

  const { models } = config.providers[prefix] ?? {};
  const configured = models?.[name];
  const builtin = builtinProvider(prefix, config.providers[prefix]);
  const catalog = builtin && catalogOf(prefix, builtin);
  const like = configured?.like ? listingLike(id, configured.like) : undefined;
  // `own` is the model as this provider lists it, and `original` is the same model as another one lists it.
  const own = catalog?.get(like?.id ?? name.replace(/^arn:.*\//, ""));
  const original = own && apiFormatOf(own) ? undefined : (recogniseModel(like?.id ?? name) ?? like);
  const listing = own ?? like ?? original;
  const endpoint = endpointOf(config, prefix, { name, like: like?.id ?? name });
  const { wire } = endpoint;

  const source = keySourceOf(config, prefix);
  // Local servers lend famous names to their own models, and charge nothing for them.
  const price = priceIn(models, own ?? like ?? (takesCredentials(source) ? original : undefined), name);
  const context = configured?.context ?? listing?.contextWindow ?? ASSUMED.context;
  // Through another API format, only the gateway knows whether it can pass an effort on.
  const takesEffort = own ? own.reasoning : original?.reasoning && (apiFormatOf(original) ?? wire) === wire;
  return {
    id,
    baseUrl: endpoint.baseUrl,
    envelope: endpoint.envelope,
    signedFor: endpoint.signedFor,
    ...source,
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
      efforts: (configured?.reasoning ?? takesEffort) ? supportedEfforts(listing) : [],
      compat: compatOf(wire, builtin, own, original),
    },
  };
}

/** Returns a configured provider's model, if it lists exactly one. */
export function onlyModelOf(config: Config, provider: string): string | undefined {
  const [only, another] = Object.keys(config.providers[provider]?.models ?? {});
  return only && !another ? `${provider}/${only}` : undefined;
}

export function defaultModelId(config: Config): string | undefined {
  const hasKey = ({ keyVariable = "", opencodeProvider, cloud }: KeySource): unknown =>
    cloud ?? opencodeProvider ?? config.variables[keyVariable];
  const keyed = [...PROVIDER_DEFAULTS].find(
    ([prefix]) => builtinProvider(prefix, config.providers[prefix]) && hasKey(keySourceOf(config, prefix)),
  );
  if (keyed) return `${keyed[0]}/${keyed[1].defaultModel}`;
  return Object.keys(config.providers)
    .filter((name) => !builtinProvider(name, config.providers[name]))
    .map((name) => onlyModelOf(config, name))
    .find(Boolean);
}

export const NO_MODEL: string =
  "No model is set up. An admin can paste a key on the /start page, or put one, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, in the environment. For a server of your own, set providers and defaults.model.";
