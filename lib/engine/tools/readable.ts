// The gate checks a path as the model wrote it, but a link or a search can lead to a file that the gate never saw.
import { Fault } from "#core/errors.ts";
import type { LiveRun } from "#core/live-run.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { absolutePath } from "./paths.ts";

const realPaths = async (run: LiveRun, paths: string[]): Promise<string[]> =>
  (await sandboxOf(run)).call("resolve", { paths: paths.map(absolutePath) });

export async function refuseLinkToUnreadable(run: LiveRun, path: string): Promise<void> {
  const [real = ""] = await realPaths(run, [path]);
  if (real === absolutePath(path) || run.gate.mayRead(real)) return;
  const reason = `${path} leads to ${real}, which the rules do not let this run read.`;
  run.workspace?.onRefused?.({ rule: "link", reason });
  throw new Fault("forbidden", reason);
}

export async function readableOf(run: LiveRun, paths: string[]): Promise<string[]> {
  const real = await realPaths(run, paths);
  return paths.filter((path, index) =>
    [absolutePath(path), real[index] ?? ""].every((candidate) => run.gate.mayRead(candidate)),
  );
}
