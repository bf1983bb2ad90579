import type { Registry } from "prom-client";
import { requireGrant } from "#core/command.ts";
import type { Route } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { METRICS } from "./sql.ts";

async function createRegistry({ sql, sessions }: Services): Promise<Registry> {
  const { Registry, Gauge, collectDefaultMetrics } = await import("prom-client");
  const register = new Registry();
  collectDefaultMetrics({ register });
  new Gauge({
    name: "switchboard_node_live_runs",
    help: "Runs that this node is working on",
    registers: [register],
    collect() {
      this.set(new Set(sessions.values().map(({ context }) => context.run.id)).size);
    },
  });
  for (const { name, help, labels, query } of METRICS) {
    new Gauge({
      name: `switchboard_${name}`,
      help,
      labelNames: labels,
      registers: [register],
      async collect() {
        const rows = await sql.query<Record<string, string>>(query);
        this.reset();
        for (const { value, ...labelValues } of rows) this.set(labelValues, Number(value));
      },
    });
  }
  return register;
}

let registry: Promise<Registry> | undefined;

/** Serves `GET /metrics` for Prometheus. It covers all users' runs, so it needs a grant. */
export const metricsRoute: Route = async (services, request) => {
  requireGrant(await requireActor(services, request), "metrics:read");
  registry ??= createRegistry(services);
  const register = await registry;
  return new Response(await register.metrics(), { headers: { "content-type": register.contentType } });
};
