import { z } from "zod";
import { type Actor, type Context, command, hasGrant, publicCommands } from "#core/command.ts";
import { MODES, type Mode } from "#core/constants.ts";
import { defaultModelId } from "#engine/models/providers.ts";
import { offeredModels } from "#engine/models/status.ts";
import { loadThread } from "#engine/runs/thread.ts";
import { flagsOf, inputJsonSchema } from "#features/chat/arguments.ts";
import { byGroup, typedName } from "#features/chat/lookup.ts";
import { listVisibleRepos } from "#machine/git/repos.ts";
import { visibleChannels } from "#platform/access/channels.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { loadLayers, visibleLayers, withUsableModes } from "#platform/config/layers.ts";
import { resolve, resolveForAgent } from "#platform/config/resolve.ts";

export function allowedModes(actor: Actor): Mode[] {
  return MODES.filter((mode) => mode !== "bypass" || hasGrant(actor, "gate:bypass"));
}

async function agentsAndRepos(context: Context): Promise<{ agents: string[]; repos: string[] }> {
  return {
    agents: [...context.config.current.agents.keys()],
    repos: (await listVisibleRepos(context)).map(({ name }) => name),
  };
}

/** Returns what the next run would get if the composer's pickers were left alone. */
async function loadDefaults(context: Context, thread: string | undefined) {
  const { db, actor } = context;
  const config = context.config.current;
  const state = await loadThread(context, { text: "", thread }, {});
  const all = await loadLayers(db, config, { user: actor, channel: state.channel });
  const layers = withUsableModes(actor, visibleLayers(actor, all));
  const forAgent = (agent: string) => {
    const { harness, model, mode } = resolveForAgent(layers, agent);
    return {
      harness: harness.value,
      model: state.kept?.model ?? model?.value ?? defaultModelId(config),
      mode: state.kept?.mode ?? mode.value,
    };
  };
  const stored = state.repo ? await db.thread.findUnique({ where: { id: state.id } }) : undefined;
  return {
    repo: state.repo ?? (state.newestRunId ? undefined : resolve<string>(layers, "repo")?.value),
    isRepoFixed: state.repo !== null,
    base: stored?.base,
    /** The agent of the thread's last run, which goes on unless a repo is picked. */
    lastAgent: state.agents?.find((agent) => config.agents.has(agent)),
    agent: resolve<string>(layers, "agent")?.value,
    byAgent: Object.fromEntries([...config.agents.keys()].map((agent) => [agent, forAgent(agent)])),
  };
}

export const choices = command({
  name: "dashboard.choices",
  summary: "List what the chat's composer offers",
  internal: true,
  input: z.strictObject({ thread: z.string().optional() }),
  async run(context, { thread }) {
    const known = await agentsAndRepos(context);
    const eachAgent = (flag: string): string[] =>
      /^--(harness|models|efforts|modes)\.<name>$/.test(flag)
        ? known.agents.map((agent) => flag.replace("<name>", agent))
        : [flag];
    return {
      ...known,
      modes: allowedModes(context.actor),
      models: offeredModels(context.config.current),
      defaults: await loadDefaults(context, thread),
      commands: publicCommands(context)
        .filter(({ name, grant }) => name !== "ask" && (!grant || hasGrant(context.actor, grant)))
        .sort(byGroup)
        .map((definition) => ({
          name: typedName(definition),
          summary: definition.summary,
          flags: flagsOf(inputJsonSchema(definition))
            .filter(({ flag }) => !definition.positional?.includes(flag.slice(2)))
            .flatMap(({ flag, field }) =>
              eachAgent(flag).map((name) => ({ name, summary: field.description ?? field.enum?.join(", ") ?? "" })),
            ),
        })),
    };
  },
});

export const filterChoices = command({
  name: "dashboard.filters",
  summary: "List what runs can be filtered by",
  internal: true,
  input: z.strictObject({}),
  async run(context) {
    const { db, actor } = context;
    const names = { select: { name: true }, orderBy: { name: "asc" }, take: 1000 } as const;
    const [known, people, channels] = await Promise.all([
      agentsAndRepos(context),
      db.user.findMany({ where: actor.admin ? {} : { runs: { some: visibleRuns(actor) } }, ...names }),
      db.channel.findMany({ where: visibleChannels(actor), ...names }),
    ]);
    return { ...known, people: people.map(({ name }) => name), channels: channels.map(({ name }) => name) };
  },
});
