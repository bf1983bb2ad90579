// Without this, a server's first run would wait seconds for a clone, and for code that is loaded on first use.
// Nothing here stores a run or reaches a provider.
import { Client } from "undici";
import { messageOf } from "#core/errors.ts";
import { feature } from "#core/feature.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { rehearseConversations } from "./conversations.ts";
import { fetchLikelyRepos } from "./repos.ts";

/** Next loads a route when it is first asked for. */
async function loadCommandRoute({ urls, secrets }: Services): Promise<void> {
  const client = new Client(urls.local);
  const headers = { authorization: `Bearer ${secrets.local}` };
  await client.request({ method: "POST", path: "/api/whoami", headers, body: "{}" }).then(({ body }) => body.dump());
  await client.close();
}

export const warmUp = feature({
  async start(services) {
    if (services.alone || !services.env.warmHosts) return undefined;
    // A run that needs what failed here will fail in the same way, and tell its requester why.
    for (const step of [loadCommandRoute, fetchLikelyRepos, rehearseConversations])
      step(services).catch((error) => log.debug(`could not warm up: ${messageOf(error)}`));
    return undefined;
  },
});
