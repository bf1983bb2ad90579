import type { ReactNode } from "react";
import type { RunView } from "#runs/view.ts";

export async function MemoryPanel(_props: { run: RunView }): Promise<ReactNode> {
  return null;
}
