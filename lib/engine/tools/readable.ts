// The gate checks a path as the model wrote it, but a link or a search can lead to a file that the gate never saw.

import { basename, dirname, join } from "node:path";
import { AppError } from "#core/errors.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { absolutePath } from "./paths.ts";
import type { ToolContext } from "./tool.ts";

const realPaths = async (context: ToolContext, paths: string[]): Promise<string[]> =>
  (await sandboxOf(context)).call("resolve", { paths: paths.map(absolutePath) });

function refuseLink(context: ToolContext, reason: string): never {
  context.onRefused({ rule: "link", reason });
  throw new AppError("forbidden", reason);
}

export async function refuseLinkToUnreadable(context: ToolContext, path: string): Promise<void> {
  const [real = ""] = await realPaths(context, [path]);
  if (real === absolutePath(path) || context.gate.mayRead(real)) return;
  refuseLink(context, `${path} leads to ${real}, which the rules do not let this run read.`);
}

/** Removing a link leaves its target alone, so for `removed` paths only the links in their folders are followed. */
export async function refuseLinksToProtected(
  context: ToolContext,
  tool: "edit" | "write",
  written: string[],
  removed: string[] = [],
): Promise<void> {
  const found = await realPaths(context, [...written, ...removed.map((path) => dirname(absolutePath(path)))]);
  for (const [index, path] of [...written, ...removed].entries()) {
    const real = join(found[index] ?? "", index < written.length ? "" : basename(absolutePath(path)));
    if (real !== absolutePath(path) && !context.gate.mayChange(tool, real))
      refuseLink(context, `${path} leads to ${real}, which a rule protects. To change that file, use its own path.`);
  }
}

export async function filterReadable(context: ToolContext, paths: string[]): Promise<string[]> {
  const real = await realPaths(context, paths);
  return paths.filter((path, index) =>
    [absolutePath(path), real[index] ?? ""].every((candidate) => context.gate.mayRead(candidate)),
  );
}
