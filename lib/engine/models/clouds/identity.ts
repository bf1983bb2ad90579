// Signs in to a cloud as this machine. Each vendor's library is large, so it is loaded at its first use.
import type { Cloud } from "#platform/config/blocks/providers.ts";
import type { Config } from "#platform/config/load.ts";
import type { Model } from "../model.ts";

export interface ProviderRequest {
  url: string;
  headers: Record<string, string>;
  body: Buffer | string;
}

/** Returns the headers that authorize a request. */
export type Authorize = (request: ProviderRequest, model: Model) => Promise<Record<string, string>>;

export const CLOUD_NAMES: Record<Cloud, string> = { aws: "AWS", google: "Google Cloud", azure: "Microsoft Entra" };

const LIBRARIES: Record<Cloud, () => Promise<{ authorizer(config: Config): Authorize }>> = {
  aws: () => import("./aws.ts"),
  google: () => import("./google.ts"),
  azure: () => import("./azure.ts"),
};

/** The libraries cache and renew their tokens, so each is kept until the config is reloaded. */
const authorizers = new WeakMap<Config, Map<Cloud, Promise<Authorize>>>();

export function cloudAuthorizer(config: Config, cloud: Cloud): Authorize {
  return async (request, model) => {
    const known = authorizers.get(config) ?? new Map<Cloud, Promise<Authorize>>();
    const authorize = known.get(cloud) ?? LIBRARIES[cloud]().then(({ authorizer }) => authorizer(config));
    authorizers.set(config, known.set(cloud, authorize));
    try {
      return await (await authorize)(request, model);
    } catch (error) {
      // Start afresh next time, because someone may have signed in by then.
      known.delete(cloud);
      throw error;
    }
  };
}
