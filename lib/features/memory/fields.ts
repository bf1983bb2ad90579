import { z } from "zod";
import { CATEGORIES } from "#platform/config/blocks/memory.ts";
import { stripInvisible } from "./normalize.ts";

export function textField(max: number): z.ZodString {
  const tooLong = `use at most ${max.toLocaleString("en")} characters`;
  return (
    z
      .string()
      // Colour codes can make up much of a text, so strip them first. Text far over the limit is rejected uncleaned.
      .overwrite((text) => (text.length > max * 10 ? text : stripInvisible(text)))
      .min(1, "say something")
      .max(max, tooLong)
  );
}

export const memoryText: z.ZodString = textField(2000).describe("One thing, in a sentence or two that stand alone");
export const category = z.enum(CATEGORIES);
export const idField: z.ZodString = z.string().trim().min(1).max(300);
