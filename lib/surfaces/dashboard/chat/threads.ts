import { z } from "zod";
import { command } from "#core/command.ts";
import { findThreads } from "#features/threads/find.ts";

export const chatThreads = command({
  name: "dashboard.threads",
  summary: "List the threads that you last wrote in",
  internal: true,
  input: z.strictObject({
    text: z.string().optional(),
    before: z.iso.datetime().optional().catch(undefined),
    all: z.boolean().default(false),
  }),
  run: findThreads,
});
