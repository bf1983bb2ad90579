import { z } from "zod";
import { CATEGORIES } from "#config/blocks/memory.ts";
import { visible } from "./words.ts";

export function prose(max: number): z.ZodString {
  return z
    .string()
    .overwrite(visible)
    .min(1, "say something")
    .max(max, `use at most ${max.toLocaleString("en")} characters`);
}

export const memoryText: z.ZodString = prose(2000).describe("One thing, in a sentence or two that stand alone");
export const category = z.enum(CATEGORIES);
export const idField: z.ZodString = z.string().trim().min(1).max(300);
