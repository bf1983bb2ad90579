import { DEMO_MODEL, HARNESSES, LIVE_STATUSES } from "#core/constants.ts";
import { feature } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { defaultModelId, findModel } from "#engine/models/providers.ts";
import { createRunQueue } from "#engine/runs/queue/queue.ts";
import { submit } from "#engine/runs/submit.ts";
import { firstAdmin } from "#platform/access/users.ts";
import { flatten } from "#platform/config/layers.ts";
import { withAdvisoryLock } from "#platform/db/advisory-lock.ts";
import { createSampleRepo } from "./sample-repo.ts";
import { DEMO_REQUESTS, demoScript } from "./script.ts";
import { startScriptedModel } from "./scripted/server.ts";

async function isFirstStartWithNoModel({ config, db, sandboxProblem }: Services): Promise<boolean> {
  const { defaults, agents, channels, users } = config.current;
  const settings = flatten({ defaults, channels, users, agents: Object.fromEntries(agents) });
  const namesModel = Object.keys(settings).some((key) => /\.models?(\.|$)/.test(key));
  if (sandboxProblem || namesModel || defaultModelId(config.current)) return false;
  return (
    !(await db.run.findFirst({ select: { id: true } })) &&
    !(await db.setting.findFirst({ where: { key: { startsWith: "model" } } }))
  );
}

async function startDemoRuns(services: Services): Promise<void> {
  await createRunQueue(services);
  const context = { ...services, surface: "cli" as const, actor: { ...(await firstAdmin(services.db)), local: true } };
  const request = { agent: "coding", channel: "demo", repo: await createSampleRepo(services.env.home) };
  for (const value of HARNESSES)
    await submit(
      context,
      { ...request, text: DEMO_REQUESTS[value] },
      { demo: true, harness: { value, scope: "defaults" } },
    );
}

export const demo = feature({
  async start(services) {
    if (services.alone) return undefined;
    const isFirst = await isFirstStartWithNoModel(services);
    if (
      !isFirst &&
      !(await services.db.run.findFirst({ where: { model: DEMO_MODEL, status: { in: [...LIVE_STATUSES] } } }))
    )
      return undefined;

    const model = await startScriptedModel(async (request) => ({ ...(await demoScript(request)), pauseMs: 15 }));
    const provider = {
      wire: "anthropic-messages" as const,
      baseUrl: model.url,
      models: { scripted: { price: { input: 0, output: 0 } } },
    };
    services.demo.model = findModel({ providers: { demo: provider } }, DEMO_MODEL);
    // Another node may have started the demo in the meantime.
    if (isFirst)
      await withAdvisoryLock(
        services.sql,
        "demo",
        async () => (await isFirstStartWithNoModel(services)) && startDemoRuns(services),
      );
    return model.close;
  },
});
