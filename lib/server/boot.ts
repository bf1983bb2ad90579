import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { builtPath, readEnv } from "#core/env.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import { logError, maskLogWith } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { Hosts } from "#engine/harness/hosts.ts";
import { serveModelCall } from "#engine/models/serve.ts";
import { stopRunsOf } from "#engine/runs/control.ts";
import { createForges } from "#features/forges/registry.ts";
import { servePreview, upgradePreview } from "#features/previews/serve.ts";
import { isLoopback, targetOf } from "#machine/egress/hosts.ts";
import { routeOwnRequests } from "#machine/egress/own-requests.ts";
import { loadRepoRights } from "#machine/git/rights.ts";
import { serverAddressInHost } from "#machine/sandbox/host.ts";
import { delegatedControllers } from "#machine/sandbox/limits/cgroup.ts";
import { probeSandbox } from "#machine/sandbox/probe.ts";
import { keepSpareShells } from "#machine/shells/spares.ts";
import { loadSessionSecret } from "#platform/access/sessions.ts";
import { loadConfig } from "#platform/config/load.ts";
import { applyConfig } from "#platform/config/overrides.ts";
import { adoptConfigFile } from "#platform/config/supersede.ts";
import { lockFolder } from "#platform/db/lock.ts";
import { closeDatabase, openDatabase } from "#platform/db/open.ts";
import { mask, registerSecretSource } from "#platform/record/mask.ts";
import { type LocalServer, localServerFile } from "#surfaces/cli/protocol.ts";
import { FEATURES } from "./features.ts";
import { forgesOfConfig } from "./forges.ts";
import { RUN_DRIVERS, RUN_HOOKS, WORKFLOWS } from "./run-hooks.ts";
import { createRuntime } from "./runtime.ts";
import { listen, loadPages } from "./web.ts";

export interface Booted {
  services: Services;
  stop(): Promise<void>;
}

function makeDataFolder(home: string): void {
  try {
    mkdirSync(home, { recursive: true });
    chmodSync(home, 0o700);
  } catch (error) {
    throw new AppError("setup", `Cannot use ${home} as the data folder: ${messageOf(error)}`);
  }
  // The folder's mode keeps other users out. Files inside must be readable by a root server's sandbox user.
  process.umask(0o022);
}

function addressOf(host: string, port: number): string {
  const name = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}`;
}

/** Previews arrive as the dashboard's requests do, except that `localhost` never leads through a reverse proxy. */
function previewsAddress(domain: string, publicUrl: string, local: string): string {
  const isDirect = domain === "localhost" && !isLoopback(targetOf(new URL(publicUrl)).host);
  const address = new URL(isDirect ? local : publicUrl);
  address.host = domain;
  return address.origin;
}

/**
 * Starts one node. A CLI command that is `alone` needs `web` only if it starts runs, because harnesses call back over
 * HTTP.
 */
export async function boot({ alone, web }: { alone: boolean; web: boolean }): Promise<Booted> {
  const { home, configFile } = readEnv();
  const config = { current: loadConfig(configFile) };
  // .env.local may set the address and the database, but not the paths of the config file and the data folder.
  const env = { ...readEnv(config.current.variables), home, configFile };
  routeOwnRequests(config);
  makeDataFolder(env.home);
  const unlock = lockFolder(env.home);
  const host = alone ? "127.0.0.1" : env.host;
  const listener = web ? await listen(host, alone ? 0 : env.port) : undefined;
  const local = addressOf(host, listener?.port ?? env.port);
  const publicUrl = env.publicUrl ?? (alone ? addressOf(env.host, env.port) : local);
  const urls = { local, public: publicUrl, previews: previewsAddress(env.previewDomain, publicUrl, local) };

  // From here on, a command on this machine finds the server, and waits until it is ready.
  const server: LocalServer = { url: local, token: newSecret(), pid: process.pid };
  if (!alone) writeFileSync(localServerFile(home), JSON.stringify(server), { mode: 0o600 });

  const [sandboxProblem, database, pages] = await Promise.all([
    probeSandbox(env.home),
    openDatabase(env, alone),
    listener && loadPages(env.root, host, listener.port),
  ]);
  if (!alone) {
    // This may move the server's processes to another cgroup, which would fail if the spawner added one meanwhile.
    delegatedControllers();
    keepSpareShells(builtPath(env.root, "spawner.cjs"));
  }
  const secrets = { session: await loadSessionSecret(database.db), local: server.token };
  // Masking comes first, so that nothing can be logged or recorded without it.
  registerSecretSource({ config, secrets });
  maskLogWith(mask);
  const services: Services = {
    ...database,
    env,
    urls,
    alone,
    config,
    secrets,
    sandboxProblem,
    hosts: new Hosts({
      env,
      urls: { ...urls, local: sandboxProblem ? local : serverAddressInHost(local) },
      config,
      sandboxProblem,
      accept: listener?.accept ?? ((socket) => socket.destroy()),
    }),
    sessions: new Map(),
    health: {},
    demo: {},
    features: FEATURES,
    forges: createForges({ config, db: database.db }, forgesOfConfig),
    hooks: RUN_HOOKS,
    drivers: RUN_DRIVERS,
    workflows: WORKFLOWS,
    repoRightsOf: (user, sources) => loadRepoRights(sources, user),
    stopRunsOf: (tx, userId, by) => stopRunsOf(services, tx, userId, by),
  };
  await services.db.$transaction((tx) => adoptConfigFile(services, tx, config.current));
  await applyConfig(services);
  globalThis.switchboard = createRuntime(services);

  const stops = [unlock, () => closeDatabase(database), () => listener?.close()];
  for (const feature of services.features) stops.push((await feature.start?.(services)) ?? (() => {}));
  if (pages)
    listener?.serve({
      request: (request, response) =>
        servePreview(services, request, response) ||
        serveModelCall(services, request, response) ||
        pages.request(request, response),
      upgrade: (request, socket, head) =>
        upgradePreview(services, request, socket, head) || pages.upgrade(request, socket, head),
    });
  return {
    services,
    async stop() {
      rmSync(localServerFile(home), { force: true });
      for (const stop of stops.toReversed()) await Promise.try(stop).catch(logError("could not stop cleanly"));
    },
  };
}
