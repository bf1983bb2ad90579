import { serialByKey } from "#core/serial.ts";
import { isReadOnlyCommand } from "#engine/gate/read-only.ts";
import { mayChangeFiles } from "#machine/history/rows.ts";
import type { Tool } from "./tool.ts";

const enqueueEdit = serialByKey();

/** Has the files saved after each of the tool's calls that may change them. */
export function withCheckpoints(tool: Tool): Tool {
  if (tool.remote || !mayChangeFiles(tool.name)) return tool;
  const isEdit = tool.name === "edit" || tool.name === "write";
  return {
    ...tool,
    run(context, input) {
      const perform = (): ReturnType<Tool["run"]> => tool.run(context, input);
      const onlyReads = isReadOnlyCommand({ tool: tool.name, input });
      // An edit reads a file and then writes it, so a subagent's edit in between would be lost.
      const work = isEdit ? (): ReturnType<Tool["run"]> => enqueueEdit(context.run.id, perform) : perform;
      return context.workspace?.change({ ...context.call, showsDiff: isEdit, onlyReads }, work) ?? work();
    },
  };
}
