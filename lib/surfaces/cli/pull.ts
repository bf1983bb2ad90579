import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { promisify } from "node:util";
import { deliveryCounts, hasUndeliveredWork } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import type { RunView } from "#engine/runs/view.ts";
import { call } from "./api.ts";
import { parseProgramOptions, wantsHelp } from "./options.ts";

const USAGE = `Usage: switchboard runs pull <id> [--remote <name>]

In a local checkout, fetches the run's branch and switches to it. Your own changes and commits are never overwritten.`;

async function git(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)("git", args).catch((error) => {
    throw new AppError("conflict", String(error.stderr || error.message).trim());
  });
  return stdout.trim();
}

const succeeds = (...args: string[]): Promise<boolean> => git(...args).then(Boolean, () => false);

/** Fetches the first of the branches that one of the remotes has. Returns the ref that holds it. */
async function fetchBranch(
  remotes: string[],
  branches: string[],
): Promise<{ branch: string; ref: string } | undefined> {
  let failure: unknown;
  for (const remote of remotes) {
    const listed = await git("ls-remote", "--heads", "--", remote, ...branches).catch((error) => {
      failure ??= error;
      return "";
    });
    const branch = branches.find((name) => `${listed}\n`.includes(`\trefs/heads/${name}\n`));
    if (!branch) continue;
    const ref = isAbsolute(remote) ? undefined : `refs/remotes/${remote}/${branch}`;
    await git("fetch", "--quiet", "--", remote, ref ? `+refs/heads/${branch}:${ref}` : `refs/heads/${branch}`);
    return { branch, ref: ref ?? "FETCH_HEAD" };
  }
  if (failure) throw failure;
  return undefined;
}

/** Returns the checkout's remotes, with origin first. A run on a local repo pushed straight into that, so it counts too. */
async function remotesFor({ repo }: RunView): Promise<string[]> {
  const names = (await git("remote")).split("\n").filter(Boolean);
  const folder = repo && isAbsolute(repo) && existsSync(repo) ? [repo] : [];
  return [...folder, ...names.sort((a, b) => Number(b === "origin") - Number(a === "origin"))];
}

export async function pullRun(args: string[]): Promise<number> {
  if (wantsHelp(args)) {
    console.log(USAGE);
    return 0;
  }
  const { values, positionals } = parseProgramOptions(args, { names: ["remote"], subject: "run", usage: USAGE });
  if (!(await succeeds("rev-parse", "--show-toplevel")))
    throw new AppError("invalid", "This folder is not a git checkout. Run this in your clone of the run's repo.");
  const run = await call<RunView>("runs.get", { id: positionals[0] });
  if (!run.branch) throw new AppError("invalid", `${run.id} has no branch, because it did not work in a repo.`);

  const branches = [...new Set([run.branch, ...run.deliveries.map(({ branch }) => branch)])];
  const fetched = await fetchBranch(values.remote ? [values.remote] : await remotesFor(run), branches);
  const { branch = run.branch, ref } = fetched ?? {};
  const exists = await succeeds("rev-parse", "--verify", "--quiet", `refs/heads/${branch}`);
  // The branch is there without a fetch if this checkout is itself the repo that the run pushed to.
  if (!ref && !exists)
    throw new AppError(
      "not_found",
      `No remote of this checkout has ${branch}. Either the run has not pushed it, or this is not a clone of ${run.repo}.`,
    );
  // By default git would replace an ignored file, such as .env, with one that the run committed.
  const options = ["--quiet", "--no-overwrite-ignore"];
  await git("switch", ...options, ...(exists || !ref ? [branch] : ["--create", branch, ref]));
  if (exists && ref) await git("merge", ...options, "--ff-only", ref);

  console.log(`Switched to ${branch}, at ${await git("rev-parse", "--short", "HEAD")}.`);
  if (!run.endedAt) console.error("The run is still working, so it may push more.");
  for (const delivery of run.deliveries.filter(hasUndeliveredWork))
    console.error(`Some of its work in ${delivery.repo} was not pushed: ${deliveryCounts(delivery)}.`);
  return 0;
}
