import type { Env } from "./env.ts";
import type { Feature } from "./feature.ts";

/**
 * What one running Switchboard is made of. A folder that offers a service adds it to this interface
 * beside its own code, and `server/boot.ts` builds them all.
 */
export interface Services {
  env: Env;
  /** `public` goes in links. `local` is where this node's hosts reach it. */
  urls: { public: string; local: string };
  /** True for a command that found no server: it does its own work, and takes on no other. */
  alone: boolean;
  features: readonly Feature[];
}
