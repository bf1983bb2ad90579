import type { Identity } from "#core/constants.ts";
import { isUnder } from "#core/paths.ts";
import { matchesWildcard } from "#core/wildcard.ts";
import { ORIGIN } from "#machine/git/proxy.ts";
import { inWorkspace } from "../policy.ts";
import { resolvePath, UNKNOWN } from "../shell/expansion.ts";
import type { Findings } from "../shell/findings.ts";
import type { Arguments } from "../shell/options.ts";

type Push = Findings["acts"][number];

const MAX_REF_CHARACTERS = 500;

const isOwnRemote = (remote: string): boolean => remote === "origin" || remote === ORIGIN || remote.includes(UNKNOWN);

function describeForbiddenRefspec(refspec: string, branch: string, checkedOut = branch): string | undefined {
  const [source = "", named = source] = refspec.replace(/^\+/, "").split(/:(?=[^:]*$)/);
  if (source.startsWith("^")) return undefined;
  const target = named === "HEAD" || named === "@" ? checkedOut : named;
  if (source === "") return target === "" ? "push every branch" : `delete ${target}`;
  if (refspec === "tag" || target.startsWith("refs/tags/")) return "push tags";
  const names = [branch, `heads/${branch}`, `refs/heads/${branch}`];
  const mayBeOwn =
    !target.includes("*") &&
    target.length <= MAX_REF_CHARACTERS &&
    names.some((name) => matchesWildcard(target.replaceAll(UNKNOWN, "*"), name));
  return mayBeOwn ? undefined : `push to ${target}`;
}

const settings = (args: Arguments, key: RegExp): string[] =>
  args.values("-c").flatMap((setting) => (key.test(setting) ? setting.replace(key, "") : []));

/** Returns where a push goes. `remote` is a URL or path if the command gives one, and otherwise the remote's name. */
function destinationOf({ args, facts }: Push): { remote: string; refspecs: string[] } {
  // An unknown first argument may be the remote, or it may be options that come before the remote.
  const [first, ...rest] = args.operands;
  const [name = args.values("--repo")[0] ?? "origin", ...refspecs] =
    first === UNKNOWN && rest.includes("origin") ? rest.slice(rest.indexOf("origin")) : args.operands;
  const [override] = name === "origin" ? settings(args, /^remote\.origin\.(push)?url=/i) : [];
  return { remote: override ?? facts[`remote ${name}`] ?? name, refspecs };
}

/** Returns whether a push goes to a local scratch repo, or from a scratch repo to a remote with an unknown address. */
export function isLocalPush(push: Push, identity: Identity): boolean {
  const remote = destinationOf(push).remote.replace(/^file:\/\//, "");
  if (remote.includes(":")) return false;
  if (!/^\.|\//.test(remote)) return isUnder("/tmp", push.cwd);
  const path = resolvePath(push.cwd, remote);
  return isUnder("/tmp", path) || (identity === "write" && inWorkspace(path));
}

/**
 * Describes what is forbidden about a writing agent's push, if that is certain. The git proxy checks all other pushes.
 */
export function describeForbiddenPush(push: Push, branch: string): string | undefined {
  const { args, facts } = push;
  if (args.has("-n --dry-run")) return undefined;
  if (args.has("--all --branches --mirror")) return "push every branch";
  if (args.has("--tags") || (args.has("--follow-tags") && facts.tagged)) return "push tags";
  if (args.has("-d --delete --prune")) return "delete a branch";

  const { remote, refspecs } = destinationOf(push);
  if (!isOwnRemote(remote)) return `push to ${remote}, which is not origin`;
  // With no refspec, git in the sandbox pushes the current branch under the same name.
  const pushed = [refspecs, settings(args, /^remote\.origin\.push=/i)].find((some) => some.length > 0) ?? ["HEAD"];
  return pushed.map((refspec) => describeForbiddenRefspec(refspec, branch, facts.branch)).find(Boolean);
}
