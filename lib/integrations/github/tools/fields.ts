import { z } from "zod";

export const repo: z.ZodOptional<z.ZodString> = z
  .string()
  .trim()
  .optional()
  .describe("A registered repo, by its name or as owner/name. By default this run's own");

export const number: z.ZodInt = z.int().min(1);
