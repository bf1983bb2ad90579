import { z } from "zod";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { unifiedDiff } from "./diff.ts";
import { readBytes, requireWritable, writeBytes } from "./files.ts";
import { pathField } from "./paths.ts";
import { refuseLinksToProtected } from "./readable.ts";
import { encodeText, replaceContent } from "./text-file.ts";
import { tool } from "./tool.ts";

export const write = tool({
  name: "write",
  description: "Create or replace a file",
  needs: "write",
  workspace: true,
  input: z.object({ path: pathField, content: z.string() }),
  async run(context, { path, content }) {
    const sandbox = await sandboxOf(context);
    const [old] = await Promise.all([readBytes(sandbox, path), refuseLinksToProtected(context, "write", [path])]);
    const { before, kept, ...file } = replaceContent(old, content, path);
    const bytes = encodeText(file);
    requireWritable(path, bytes);
    await writeBytes(sandbox, path, bytes);
    const note = kept.length > 0 ? ` It keeps its ${kept.join(" and ")}. To change that, use the shell.` : "";
    return {
      output: `${old ? "Replaced" : "Created"} ${path}.${note}`,
      details: { diff: unifiedDiff([{ path, before, after: file.text }]) },
    };
  },
});
