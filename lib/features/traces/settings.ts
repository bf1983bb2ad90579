import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { DEPLOYMENT } from "#platform/config/layers.ts";
import { lockSettings } from "#platform/config/sql.ts";
import { readCollector } from "./collector.ts";

const CONTENT = { scope: DEPLOYMENT.scope, owner: DEPLOYMENT.id, key: "traces.content" };

export async function includesContent({ db }: Pick<Services, "db">): Promise<boolean> {
  return (await db.setting.count({ where: CONTENT })) > 0;
}

interface Tracing {
  /** Only the origin, because the rest of an address can hold a credential. Null while tracing is off. */
  collector: string | null;
  content: boolean;
}

async function loadTracing(context: Context): Promise<Tracing> {
  const collector = readCollector(context.config.current.variables);
  return { collector: collector ? new URL(collector.url).origin : null, content: await includesContent(context) };
}

function describeTracing({ collector, content }: Tracing): string {
  const where = collector
    ? `Traces go to ${collector}.`
    : "Traces are off. Set OTEL_EXPORTER_OTLP_ENDPOINT to send them.";
  return `${where} Prompts and outputs are ${content ? "included" : "left out"}.`;
}

export const showTraces = command({
  name: "traces.show",
  summary: "Show where runs' traces go, and whether they include prompts and outputs",
  input: z.strictObject({}),
  run: loadTracing,
  text: describeTracing,
});

export const setTraces = command({
  name: "traces.set",
  summary: "Choose whether traces include prompts and outputs. For admins",
  input: z.strictObject({ content: z.boolean().describe("Include requests, replies, and tools' input and output") }),
  async run(context, { content }) {
    requireAdmin(context.actor, "choose what traces include");
    await context.db.$transaction(async (tx) => {
      await lockSettings(tx);
      const { count } = content
        ? await tx.setting.createMany({ data: { ...CONTENT, value: true }, skipDuplicates: true })
        : await tx.setting.deleteMany({ where: CONTENT });
      if (count > 0) await audit(tx, context.actor, "traces.set", { content });
    });
    return loadTracing(context);
  },
  text: describeTracing,
});
