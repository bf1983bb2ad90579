import { z } from "zod";
import type { ToolContext } from "#engine/tools/tool.ts";
import { repoForTool } from "#features/pulls/access.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";

export const repo: z.ZodOptional<z.ZodString> = z
  .string()
  .trim()
  .optional()
  .describe("A registered repo, by its name or as owner/name. By default this run's own");

export const number: z.ZodInt32 = z.int32().min(1);

/** Returns the repo that a tool call names, or else the run's own repo, with its client. */
export async function connectForTool(
  context: ToolContext,
  named?: string,
): Promise<{ name: string; remote: ForgeRepo }> {
  const found = await repoForTool(context, named);
  return { name: found.name, remote: await context.forges.connect(found, context.signal) };
}
