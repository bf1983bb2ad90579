import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import { audienceOf } from "#platform/access/audience.ts";
import type { Layer } from "#platform/config/layers.ts";
import { resolve } from "#platform/config/resolve.ts";
import { originOf } from "../origin.ts";

const WHOSE = { request: "this request", user: "your scope", channel: "channel scope", defaults: "defaults" };
const FROM = { user: "the requester", channel: "this channel", defaults: "this deployment" };

function configBlock(run: LiveRun): string {
  return [
    "You are running in Switchboard. A gate decides each tool call. If it refuses one, read why and find another way.",
    `Agent: ${run.agent}`,
    `Harness: ${run.harness} (${WHOSE[run.harnessScope]})`,
    `Model: ${run.model.id}`,
    ...(run.branch ? [`Branch: ${run.branch}`] : []),
  ].join("\n");
}

/** Personal instructions are private, as are a private channel's, unless it is the one that is set for the forge's runs. */
async function layersFor({ db }: Services, run: LiveRun, layers: readonly Layer[]): Promise<readonly Layer[]> {
  if ((await audienceOf(db, run.id)) === "thread") return layers;
  const isPrivate =
    run.channelId !== null && (await db.channel.count({ where: { id: run.channelId, private: true } })) > 0;
  const hidesChannel = isPrivate && !(await originOf(db, run.threadId));
  return layers.filter(({ owner: { scope } }) => scope !== "user" && !(scope === "channel" && hidesChannel));
}

/** What is added to the harness's own system prompt. */
export async function instructionsFor(services: Services, run: LiveRun, layers: readonly Layer[]): Promise<string> {
  const ofScopes = (await layersFor(services, run, layers)).toReversed().map((layer) => {
    const found = resolve<string>([layer], "instructions");
    return found?.value && `Instructions from ${FROM[found.scope]}:\n${found.value}`;
  });
  const ofFeatures = await Promise.all(services.features.map((feature) => feature.instructions?.(services, run)));
  return [run.preset.instructions, configBlock(run), ...ofFeatures, ...ofScopes].filter(Boolean).join("\n\n");
}
