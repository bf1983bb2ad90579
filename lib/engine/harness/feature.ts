import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { isAppError, messageOf } from "#core/errors.ts";
import { type Check, feature } from "#core/feature.ts";
import { invalidInput } from "#core/input.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { defaultModelId, findModel } from "#engine/models/providers.ts";
import type { Layer } from "#platform/config/layers.ts";
import { resolveForAgent, resolveUnder } from "#platform/config/resolve.ts";
import { checkCompaction } from "./compaction.ts";
import { gateRoute } from "./gate-route.ts";
import { keepChosenWarm, warm } from "./warm.ts";

function check(services: Services, name: HarnessName): Promise<Check> {
  return warm(services, name).then(
    ({ version }) => ({ name, ok: true, detail: `${version}, with its relay loaded` }),
    (error) => ({
      name,
      ok: false,
      detail: messageOf(error),
      cure:
        isAppError(error) && error.code === "setup"
          ? `Do as that says, then run ${cliCommand("config reload")}.`
          : `Run ${cliCommand("setup")}, then start again.`,
    }),
  );
}

/** Refuses compaction settings under which no run on a default model could start. */
function checkSettings({ config: { current: config } }: Services, layer: Layer, keys: string[]): void {
  const models = [...config.agents.keys()].flatMap(
    (agent) => resolveForAgent([layer], agent).model?.value ?? defaultModelId(config) ?? [],
  );
  for (const name of HARNESSES) {
    const key = keys.find((candidate) => candidate.startsWith(`${name}.compaction.`));
    if (!key) continue;
    try {
      for (const id of new Set(models)) checkCompaction(name, resolveUnder([layer], name), findModel(config, id));
    } catch (error) {
      throw invalidInput([{ path: key.split("."), message: messageOf(error) }]);
    }
  }
}

export const harness = feature({
  routes: { gate: gateRoute },
  async start(services) {
    const stopWarming = services.alone ? undefined : await keepChosenWarm(services);
    return () => {
      stopWarming?.();
      services.hosts.stop();
    };
  },
  checkSettings,
  checks: (services) => Promise.all(HARNESSES.map((name) => check(services, name))),
});
