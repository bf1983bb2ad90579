import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { Fault } from "#core/errors.ts";
import type { RunRequest } from "#engine/runs/request.ts";

type Image = NonNullable<RunRequest["attachments"]>[number];

/** The run has a checkout of its own, so a file is named by its path in the project. */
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

/** An editor's prompt as a request. What it embeds goes after the person's own words, so that leading words still lead. */
export function toRequest(blocks: readonly ContentBlock[], folder: string): Pick<RunRequest, "text" | "attachments"> {
  const words: string[] = [];
  const embedded: string[] = [];
  const attachments: Image[] = [];
  for (const block of blocks) {
    if (block.type === "text") words.push(block.text);
    else if (block.type === "resource_link") words.push(nameOf(block.uri, folder));
    else if (block.type === "image")
      attachments.push({
        name: `image-${attachments.length + 1}`,
        mime: block.mimeType as Image["mime"],
        data: block.data,
      });
    else if (block.type === "resource" && "text" in block.resource) {
      const name = nameOf(block.resource.uri, folder);
      words.push(name);
      embedded.push(`${name}, as the editor has it:\n${fenced(block.resource.text)}`);
    } else throw new Fault("invalid", "A request takes text, text files and images, and no audio or binary files.");
  }
  const said = words.reduce(
    (all, next) => (/\S$/.test(all) && /^[^\s,.;:?!)]/.test(next) ? `${all} ${next}` : all + next),
    "",
  );
  return {
    text: [said || (attachments.length > 0 ? "See the attached images." : ""), ...embedded].join("\n\n"),
    attachments,
  };
}
