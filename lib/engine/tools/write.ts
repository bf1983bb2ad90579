import { z } from "zod";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { unifiedDiff } from "./diff.ts";
import { readBytes, requireWritable, writeText } from "./files.ts";
import { pathField } from "./paths.ts";
import { tool } from "./tool.ts";

export const write = tool({
  name: "write",
  description: "Create or replace a file",
  needs: "write",
  workspace: true,
  input: z.object({ path: pathField, content: z.string() }),
  async run(context, { path, content }) {
    requireWritable(path, content);
    const sandbox = await sandboxOf(context);
    const before = await readBytes(sandbox, path);
    await writeText(sandbox, path, content);
    return {
      output: `${before ? "Replaced" : "Created"} ${path}.`,
      details: { diff: unifiedDiff([{ path, before: before?.toString() ?? "", after: content }]) },
    };
  },
});
