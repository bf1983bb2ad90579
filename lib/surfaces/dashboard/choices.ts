import { z } from "zod";
import { type Actor, type Context, command, hasGrant, publicCommands } from "#core/command.ts";
import { MODES, type Mode } from "#core/constants.ts";
import { flagsOf, inputJsonSchema } from "#features/chat/arguments.ts";
import { typedName } from "#features/chat/lookup.ts";
import { listVisibleRepos } from "#machine/git/repos.ts";
import { visibleChannels } from "#platform/access/channels.ts";
import { visibleRuns } from "#platform/access/visibility.ts";

export function allowedModes(actor: Actor): Mode[] {
  return MODES.filter((mode) => mode !== "bypass" || hasGrant(actor, "gate:bypass"));
}

async function agentsAndRepos(context: Context): Promise<{ agents: string[]; repos: string[] }> {
  return {
    agents: [...context.config.current.agents.keys()],
    repos: (await listVisibleRepos(context)).map(({ name }) => name),
  };
}

export const choices = command({
  name: "dashboard.choices",
  summary: "List what the chat's composer offers",
  internal: true,
  input: z.strictObject({}),
  run: async (context) => ({
    ...(await agentsAndRepos(context)),
    modes: allowedModes(context.actor),
    commands: publicCommands(context)
      .filter(({ name, grant }) => name !== "ask" && (!grant || hasGrant(context.actor, grant)))
      .map((definition) => ({
        name: typedName(definition),
        summary: definition.summary,
        flags: flagsOf(inputJsonSchema(definition))
          .filter(({ flag }) => !definition.positional?.includes(flag.slice(2)))
          .map(({ flag, field }) => ({ name: flag, summary: field.description ?? field.enum?.join(", ") ?? "" })),
      })),
  }),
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
