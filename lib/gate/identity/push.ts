import { ORIGIN } from "#git/proxy.ts";
import type { Arguments } from "../shell/options.ts";
import { UNKNOWN } from "../shell/words.ts";
import { matches } from "../wildcard.ts";

const MAX_REF_CHARACTERS = 500;

const isOwnRemote = (remote: string): boolean => remote === "origin" || remote === ORIGIN || remote.includes(UNKNOWN);

function refspecFault(refspec: string, branch: string): string | undefined {
  const [source = "", target = source] = refspec.replace(/^\+/, "").split(/:(?=[^:]*$)/);
  if (source.startsWith("^") || target === "HEAD" || target === "@") return undefined;
  if (source === "") return target === "" ? "push every branch" : `delete ${target}`;
  if (refspec === "tag" || target.startsWith("refs/tags/")) return "push tags";
  const names = [branch, `heads/${branch}`, `refs/heads/${branch}`];
  const mayBeOwn =
    !target.includes("*") &&
    target.length <= MAX_REF_CHARACTERS &&
    names.some((name) => matches(target.replaceAll(UNKNOWN, "*"), name));
  return mayBeOwn ? undefined : `push to ${target}`;
}

/** What a push would do that a writer may not, when that is certain. The git proxy decides the rest. */
export function pushFault(args: Arguments, branch: string): string | undefined {
  if (args.has("-n --dry-run")) return undefined;
  if (args.has("--all --branches --mirror")) return "push every branch";
  if (args.has("--tags --follow-tags")) return "push tags";
  if (args.has("-d --delete --prune")) return "delete a branch";

  // An unknown first word may be the remote, or options before it.
  const [first, ...rest] = args.operands;
  const [remote = args.values("--repo")[0] ?? "origin", ...refspecs] =
    first === UNKNOWN && rest.includes("origin") ? rest.slice(rest.indexOf("origin")) : args.operands;
  const settings = (key: RegExp): string[] =>
    args.values("-c").flatMap((setting) => (key.test(setting) ? setting.replace(key, "") : []));
  const stranger = [remote, ...settings(/^remote\.origin\.(push)?url=/i)].find((one) => !isOwnRemote(one));
  if (stranger !== undefined) return `push to ${stranger}, which is not origin`;
  const pushed = refspecs.length > 0 ? refspecs : settings(/^remote\.origin\.push=/i);
  return pushed.map((refspec) => refspecFault(refspec, branch)).find(Boolean);
}
