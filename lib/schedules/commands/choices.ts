import { z } from "zod";
import { command } from "#core/command.ts";
import { listRepos } from "#git/repos.ts";

export const scheduleChoices = command({
  name: "schedules.choices",
  summary: "The agents and repos that a schedule may name",
  internal: true,
  input: z.strictObject({}),
  run: async (context) => ({
    agents: [...context.config.current.agents.keys()],
    repos: (await listRepos(context)).map(({ name }) => name),
  }),
});
