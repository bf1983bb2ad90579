import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { DEPLOYMENT } from "#platform/config/layers.ts";
import { changeOverride, withoutOverrides } from "#platform/config/overrides.ts";
import { lockSettings } from "#platform/config/sql.ts";
import { isTracing, readCollector } from "./collector.ts";

const CONTENT = { scope: DEPLOYMENT.scope, owner: DEPLOYMENT.id, key: "traces.content" };

export async function includesContent({ db }: Pick<Services, "db">): Promise<boolean> {
  return (await db.setting.count({ where: CONTENT })) > 0;
}

interface Tracing {
  /** Only the origin, because the rest of an address can hold a credential. Null while tracing is off. */
  collector: string | null;
  /** The address that an admin set by command, if they did. */
  endpoint: string | null;
  /** Whether the environment names the collector, in which case a command cannot. */
  fromEnvironment: boolean;
  content: boolean;
}

async function loadTracing(context: Context): Promise<Tracing> {
  const config = context.config.current;
  const collector = readCollector(config.variables);
  return {
    collector: collector ? new URL(collector.url).origin : null,
    endpoint: (context.actor.admin && config.overridden?.values.traceEndpoint) || null,
    fromEnvironment: isTracing(withoutOverrides(config).variables),
    content: await includesContent(context),
  };
}

function describeTracing({ collector, content }: Tracing): string {
  const where = collector
    ? `Traces go to ${collector}.`
    : "Traces are off. An admin can turn them on with `traces set --endpoint <address>`.";
  return `${where} Prompts and outputs are ${content ? "included" : "left out"}.`;
}

export const showTraces = command({
  name: "traces.show",
  summary: "Show where runs' traces go, and whether they include prompts and outputs",
  input: z.strictObject({}),
  run: loadTracing,
  text: describeTracing,
});

const endpoint = z.union(
  [
    z.literal("none"),
    z
      .url({ protocol: /^https?$/ })
      .max(2000)
      // The address goes into the audit log.
      .refine((address) => !/[@?#]/.test(address), "put a login in OTEL_EXPORTER_OTLP_HEADERS, not in the address"),
  ],
  "expected an address that starts with https:// or http://, or none",
);

async function setEndpoint(context: Context, address: string): Promise<void> {
  const { variables } = withoutOverrides(context.config.current);
  // The environment's headers may hold a key that is meant only for the environment's collector.
  if (isTracing(variables))
    throw new AppError("conflict", "OTEL_EXPORTER_OTLP_ENDPOINT names the collector. Change it there, and reload.");
  const value = address === "none" ? undefined : address;
  if (value && !readCollector({ ...variables, OTEL_EXPORTER_OTLP_ENDPOINT: value }))
    throw new AppError("conflict", "OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER keeps traces off on this server.");
  await changeOverride(context, { key: "traceEndpoint", value, action: "traces.set" });
}

function setContent({ db, actor }: Context, content: boolean): Promise<void> {
  return db.$transaction(async (tx) => {
    await lockSettings(tx);
    const { count } = content
      ? await tx.setting.createMany({ data: { ...CONTENT, value: true }, skipDuplicates: true })
      : await tx.setting.deleteMany({ where: CONTENT });
    if (count > 0) await audit(tx, actor, "traces.set", { content });
  });
}

export const setTraces = command({
  name: "traces.set",
  summary: "Choose where traces go, and whether they include prompts and outputs (admins only)",
  input: z.strictObject({
    endpoint: z.string().trim().pipe(endpoint).optional().describe("The collector's OTLP/HTTP address, or none"),
    content: z.boolean().optional().describe("Include requests, replies, and tools' input and output"),
  }),
  async run(context, { endpoint, content }) {
    requireAdmin(context.actor, "change how runs are traced");
    if (endpoint === undefined && content === undefined)
      throw new AppError("invalid", "Say what to set: --endpoint, --content or both.");
    if (endpoint !== undefined) await setEndpoint(context, endpoint);
    if (content !== undefined) await setContent(context, content);
    return loadTracing(context);
  },
  text: describeTracing,
});
