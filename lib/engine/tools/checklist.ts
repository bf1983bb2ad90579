import { z } from "zod";
import type { Tool } from "./tool.ts";
import { tool } from "./tool.ts";

const item = z.object({ text: z.string().trim().min(1).max(200), status: z.enum(["pending", "doing", "done"]) });

export const updateChecklist: Tool = tool({
  name: "update_checklist",
  description: "Show people your plan and how far you are, for work of several steps. Send the whole list each time.",
  needs: "none",
  input: z.object({ items: z.array(item).max(30) }),
  async run({ attempt }, { items }) {
    await attempt.record({ type: "checklist", items });
    return { output: `${items.filter(({ status }) => status === "done").length} of ${items.length} done.` };
  },
});
