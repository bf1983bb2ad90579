import { isMap, isScalar, parseDocument } from "yaml";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { headline } from "#core/text.ts";
import type { Prompt } from "../plugin.ts";

const MAX_DESCRIPTION_CHARACTERS = 1024;
const MAX_FRONTMATTER_CHARACTERS = 16_000;

/** Returns the scalar fields, or undefined if the text is not a YAML map. Aliases are never expanded. */
function strictFields(text: string): [string, string][] | undefined {
  const { errors, contents } = parseDocument(text, { schema: "failsafe", logLevel: "silent", uniqueKeys: false });
  if (errors.length > 0 || !isMap(contents)) return undefined;
  return contents.items.flatMap(({ key, value }) =>
    isScalar(key) && isScalar(value) ? [[String(key.value), String(value.value ?? "")]] : [],
  );
}

/**
 * Parses frontmatter leniently. Claude Code accepts invalid YAML such as `description: Use when: …`, so many plugins
 * contain it.
 */
function fieldsIn(frontmatter: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [match, key = "", rest = ""] of frontmatter.matchAll(/^([\w-]+):(.*(?:\n+[ \t].*)*)/gm))
    fields.set(key, strictFields(match)?.[0]?.[1] ?? rest.trim().replace(/^[>|][+-]?\n/, ""));
  return new Map([...fields, ...(strictFields(frontmatter) ?? [])]);
}

/** Parses a Markdown prompt file. Frontmatter that would grant tools, choose a model or add hooks is ignored. */
export function readPrompt(file: string, text: string, defaultName: string): Omit<Prompt, "id" | "folder"> {
  const plain = text.replace(/\r\n?/g, "\n").trimStart();
  const [match = "", frontmatter = ""] = /^---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s.exec(plain) ?? [];
  if (!match && /^---[ \t]*\n/.test(plain))
    throw new AppError("setup", `${file}: its frontmatter has no closing --- line`);
  if (frontmatter.length > MAX_FRONTMATTER_CHARACTERS)
    throw new AppError("setup", `${file}: its frontmatter is longer than 16,000 characters`);
  if (!plain) throw new AppError("setup", `${file} is empty`);
  // A NUL suggests UTF-16. A repo's files get no other encoding check.
  if (plain.includes("\0")) throw new AppError("setup", `${file} is not UTF-8 text`);

  const fields = fieldsIn(frontmatter);
  const field = (key: string): string => fields.get(key)?.replace(/\s+/g, " ").trim() ?? "";
  const body = plain.slice(match.length).trim();
  return {
    name: headline(field("name") || defaultName, 100).replaceAll(" ", "-"),
    aliases: [defaultName],
    description: headline(field("description") || body.replace(/^#+ */, ""), MAX_DESCRIPTION_CHARACTERS),
    body,
    manual: z.stringbool().safeParse(field("disable-model-invocation")).data ?? false,
  };
}
