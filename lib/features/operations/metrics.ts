import type { Registry } from "prom-client";
import { requireGrant } from "#core/command.ts";
import type { Route } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { SPEND_BY_MODEL } from "#engine/runs/spend.ts";
import { requireActor } from "#platform/access/request-actor.ts";

interface Metric {
  name: string;
  help: string;
  labels: string[];
  /** SQL that returns a `value` column and one column for each label. */
  query: string;
}

/** These are read from the database, so every node reports the same values and they survive a restart. */
const METRICS: Metric[] = [
  {
    name: "runs",
    help: "Stored runs",
    labels: ["status", "harness"],
    query: "SELECT status::text, harness::text, count(*) AS value FROM runs GROUP BY 1, 2",
  },
  {
    name: "oldest_queued_seconds",
    help: "How long the oldest queued run has waited",
    labels: [],
    query: `SELECT coalesce(extract(epoch FROM now() - min("createdAt")), 0) AS value FROM runs WHERE status = 'queued'`,
  },
  {
    name: "approvals_pending",
    help: "Calls that are waiting for a person",
    labels: [],
    query: "SELECT count(*) AS value FROM approvals WHERE status = 'pending'",
  },
  {
    name: "tokens",
    help: "Tokens used by stored runs",
    labels: ["model", "kind"],
    query: `SELECT model, kind, sum(tokens) AS value FROM ${SPEND_BY_MODEL} AS spend, LATERAL (VALUES ('input', "inputTokens"), ('output', "outputTokens"),
      ('cache_read', "cacheReadTokens"), ('cache_write', "cacheWriteTokens")) AS used(kind, tokens) GROUP BY 1, 2`,
  },
  {
    name: "cost_dollars",
    help: "What stored runs are known to have cost",
    labels: ["model"],
    query: `SELECT model, sum("costUsd") AS value FROM ${SPEND_BY_MODEL} AS spend GROUP BY 1`,
  },
];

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
