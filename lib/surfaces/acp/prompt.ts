import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { AppError } from "#core/errors.ts";
import type { RunRequest } from "#engine/runs/request.ts";

type Image = NonNullable<RunRequest["attachments"]>[number];

/** Returns a file's path relative to the project, because the run works in its own checkout. */
function nameOf(uri: string, folder: string): string {
  if (!uri.startsWith("file:///")) return uri;
  const path = relative(folder, fileURLToPath(uri));
  return path.startsWith("../") || isAbsolute(path) ? uri : path + new URL(uri).hash;
}

export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/**
 * Converts an editor's prompt to a request. Embedded files go last, so that options such as `agent:` stay at the start.
 */
export function toRequest(blocks: readonly ContentBlock[], folder: string): Pick<RunRequest, "text" | "attachments"> {
  const parts: string[] = [];
  const embedded: string[] = [];
  const attachments: Image[] = [];
  for (const block of blocks) {
    if (block.type === "text") parts.push(block.text);
    else if (block.type === "resource_link") parts.push(nameOf(block.uri, folder));
    else if (block.type === "image")
      attachments.push({
        name: `image-${attachments.length + 1}`,
        mime: block.mimeType as Image["mime"],
        data: block.data,
      });
    else if (block.type === "resource" && "text" in block.resource) {
      const name = nameOf(block.resource.uri, folder);
      parts.push(name);
      embedded.push(`${name}, as the editor has it:\n${fenced(block.resource.text)}`);
    } else throw new AppError("invalid", "A request takes text, text files and images, and no audio or binary files.");
  }
  const typedText = parts.reduce(
    (all, next) => (/\S$/.test(all) && /^[^\s,.;:?!)]/.test(next) ? `${all} ${next}` : all + next),
    "",
  );
  return {
    text: [typedText || (attachments.length > 0 ? "See the attached images." : ""), ...embedded].join("\n\n"),
    attachments,
  };
}
