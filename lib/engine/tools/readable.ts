// The gate checks a path as the model wrote it, but a link or a search can lead to a file that the gate never saw.

import { AppError } from "#core/errors.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { absolutePath } from "./paths.ts";
import type { ToolContext } from "./tool.ts";

const realPaths = async (context: ToolContext, paths: string[]): Promise<string[]> =>
  (await sandboxOf(context)).call("resolve", { paths: paths.map(absolutePath) });

export async function refuseLinkToUnreadable(context: ToolContext, path: string): Promise<void> {
  const [real = ""] = await realPaths(context, [path]);
  if (real === absolutePath(path) || context.gate.mayRead(real)) return;
  const reason = `${path} leads to ${real}, which the rules do not let this run read.`;
  context.onRefused({ rule: "link", reason });
  throw new AppError("forbidden", reason);
}

export async function filterReadable(context: ToolContext, paths: string[]): Promise<string[]> {
  const real = await realPaths(context, paths);
  return paths.filter((path, index) =>
    [absolutePath(path), real[index] ?? ""].every((candidate) => context.gate.mayRead(candidate)),
  );
}
