import type { ReactNode } from "react";
import type { RunView } from "#runs/view.ts";

export async function WorkflowPanel(_props: { run: RunView }): Promise<ReactNode> {
  return null;
}
