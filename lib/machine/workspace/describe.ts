import { WORKSPACE } from "#core/constants.ts";
import { hasOwnDependencies } from "#machine/environment/lockfiles.ts";
import { loadPlan } from "#machine/environment/plan.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { findGuides, guideText, type MayRead } from "./guides.ts";
import type { RunCheckout } from "./run-checkout.ts";

async function describeBase(mirror: ThreadMirror): Promise<string[]> {
  const { base, defaultBranch } = mirror;
  if (base === defaultBranch) return [];
  const isSetUp = (await loadPlan(mirror)).install.steps.length > 0;
  const dependencies =
    isSetUp && (await hasOwnDependencies(mirror, mirror.baseHead))
      ? ` Its manifests or lockfiles differ from those of ${defaultBranch}, so install its dependencies before you test.`
      : "";
  return [
    `This thread's work builds on the branch ${base}, and is proposed to it. Compare with origin/${base}.${dependencies}`,
  ];
}

async function describeChecks({ mirror }: RunCheckout): Promise<string[]> {
  const checks = mirror.mayPush ? (await loadPlan(mirror)).checks : [];
  if (checks.length === 0) return [];
  const commands = checks.map((command) => `\`${command}\``).join(", ");
  return [
    `When you finish, the server runs these in a clean checkout of what you pushed, and they must pass: ${commands}. One that also fails on ${mirror.base} does not count.`,
  ];
}

/** Describes a checkout other than the main one, with its repo's guide. `mayRead` takes absolute paths. */
export async function describeOtherCheckout(checkout: RunCheckout, mayRead: MayRead): Promise<string> {
  const { mirror, path } = checkout;
  const [guide] = await findGuides(mirror, ["."]);
  const pushing = mirror.mayPush
    ? `Commit and push there separately, on the branch ${mirror.branch}. It gets its own pull request.`
    : "You can read it, and cannot push to it.";
  return [
    [
      `${path} is a git checkout of the repo ${mirror.repo.name}.`,
      pushing,
      ...(await describeBase(mirror)),
      ...(await checkout.describeParts()),
      await checkout.describeEnvironment(),
      ...(await describeChecks(checkout)),
    ]
      .filter(Boolean)
      .join(" "),
    ...(guide ? [`For ${path}: ${await guideText(mirror, guide, (file) => mayRead(`${path}/${file}`))}`] : []),
  ].join("\n\n");
}

/** Returns what the system prompt says about the checkouts, with each repo's own guide for agents. */
export async function describeWorkspace(checkouts: readonly RunCheckout[], mayRead: MayRead): Promise<string> {
  const parts = checkouts.map((checkout) =>
    checkout.path === WORKSPACE
      ? describeMainCheckout(checkout, (file) => mayRead(`${WORKSPACE}/${file}`))
      : describeOtherCheckout(checkout, mayRead),
  );
  return (await Promise.all(parts)).join("\n\n");
}

async function describeMainCheckout(checkout: RunCheckout, mayRead: MayRead): Promise<string> {
  const { mirror } = checkout;
  const [environment, parts, [guide]] = await Promise.all([
    checkout.describeEnvironment(),
    checkout.describeParts(),
    findGuides(mirror, ["."]),
  ]);
  return [
    `${WORKSPACE} is a git checkout of ${mirror.repo.name}, in a sandbox. Its default branch is ${mirror.defaultBranch}.`,
    ...(await describeBase(mirror)),
    environment,
    ...parts,
    ...(await describeChecks(checkout)),
    ...(guide ? [await guideText(mirror, guide, mayRead)] : []),
  ].join("\n\n");
}
