import { z } from "zod";
import type { ToolContext } from "#engine/tools/tool.ts";
import { repoForTool } from "#features/pulls/access.ts";
import { type Forge, type ForgeRepo, requireForge } from "#machine/git/forge.ts";

export const repo: z.ZodOptional<z.ZodString> = z
  .string()
  .trim()
  .optional()
  .describe("A registered repo, by its name or as owner/name. By default this run's own");

export const number: z.ZodInt32 = z.int32().min(1);

export interface Connection {
  /** The repo's name. */
  name: string;
  forge: Forge;
  remote: ForgeRepo;
}

/** Returns the repo that a tool call names, or else the run's own repo, with its client. */
export async function connectForTool(context: ToolContext, named?: string): Promise<Connection> {
  const found = await repoForTool(context, named);
  const forge = requireForge(context, found);
  return { name: found.name, forge, remote: await forge.connect(found, context.signal) };
}
