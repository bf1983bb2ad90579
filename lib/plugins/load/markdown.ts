import { parseDocument } from "yaml";
import { Fault } from "#core/errors.ts";
import { headline } from "#core/text.ts";
import type { Prompt } from "../plugin.ts";

const MAX_DESCRIPTION_CHARACTERS = 1024;

/** Claude Code takes `description: Use when: …`, which is not YAML, so many plugins have such lines. */
function fieldsIn(frontmatter: string): Record<string, unknown> {
  const document = parseDocument(frontmatter, { schema: "failsafe", logLevel: "silent" });
  const strict = document.errors.length === 0 ? Object.entries(Object(document.toJS())) : [];
  const lines = [...frontmatter.matchAll(/^([\w-]+): *(?:[>|][+-]?$)?(.*(?:\n[ \t]+.*)*)/gm)];
  const loose = lines.map(([, key, value = ""]) => [key, value.trim().replace(/^(["'])(.*)\1$/s, "$2")]);
  return Object.fromEntries([...loose, ...strict.filter(([, value]) => typeof value === "string")]);
}

/** Keeps a file's name, description and body. The rest of its frontmatter (tools, model, hooks) is dropped. */
export function readPrompt(file: string, text: string, defaultName: string): Omit<Prompt, "id" | "folder"> {
  const plain = text.replace(/\r\n?/g, "\n").trimStart();
  const [whole = "", frontmatter = ""] = /^---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s.exec(plain) ?? [];
  if (!whole && /^---[ \t]*\n/.test(plain))
    throw new Fault("setup", `${file}: its frontmatter has no closing --- line`);

  const fields = fieldsIn(frontmatter);
  const field = (key: string): string =>
    typeof fields[key] === "string" ? fields[key].replace(/\s+/g, " ").trim() : "";
  const body = plain.slice(whole.length).trim();
  return {
    name: headline(field("name") || defaultName, 100).replaceAll(" ", "-"),
    description: headline(field("description") || body.replace(/^#+ */, ""), MAX_DESCRIPTION_CHARACTERS),
    body,
    manual: field("disable-model-invocation").toLowerCase() === "true",
  };
}
