import type { HarnessName } from "#core/constants.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { ConversationSpec } from "#engine/harness/contract.ts";
import { chosenHarnesses } from "#engine/harness/warm.ts";
import { defaultModelId, findModel } from "#engine/models/providers.ts";
import { type Layer, loadLayers } from "#platform/config/layers.ts";
import { resolveForAgent, resolveUnder } from "#platform/config/resolve.ts";

async function rehearse(
  { hosts }: Services,
  harness: HarnessName,
  layers: Layer[],
  spec: ConversationSpec,
): Promise<void> {
  const ended = Promise.withResolvers<void>();
  const conversation = await hosts.open({ harness, settings: resolveUnder(layers, harness) }, spec, ({ type }) => {
    if (["idle", "retry", "broken", "lost"].includes(type)) ended.resolve();
  });
  try {
    await conversation.send({ id: newId("msg"), text: "Hello.", images: [] });
    await ended.promise;
  } finally {
    await conversation.close();
  }
}

/**
 * Takes each warm host as far as a model call, because a harness loads much of itself during its first conversation. The
 * token belongs to no run, so the proxy refuses the call.
 */
export async function rehearseConversations(services: Services): Promise<void> {
  const config = services.config.current;
  const layers = await loadLayers(services.db, config, {});
  const modelId = resolveForAgent(layers, "coding").model?.value ?? defaultModelId(config);
  if (!modelId) return;
  const spec: ConversationSpec = {
    bearer: "rehearsal",
    history: newId("thr"),
    model: findModel(config, modelId).card,
    effort: null,
    instructions: "",
    subagentInstructions: "",
    maxCommandMinutes: config.sandbox.maxCommandMinutes,
    workspace: true,
    tools: [],
    entries: [],
  };
  await Promise.all((await chosenHarnesses(services)).map((harness) => rehearse(services, harness, layers, spec)));
}
