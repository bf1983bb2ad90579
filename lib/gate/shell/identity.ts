import { WORKSPACE } from "#core/words.ts";
import { absolutePath } from "#tools/paths.ts";
import { type RunPolicy, refuse, type Verdict } from "../policy.ts";
import { type Argument, analyse, type SimpleCommand } from "./commands.ts";

const CHANGES_FILES = ["rm", "mv", "tee", "touch"];
const CHANGES_CHECKOUT = ["commit", "checkout", "reset", "merge", "rebase", "restore", "apply"];

const inCheckout = (path: Argument): boolean =>
  path !== undefined && `${absolutePath(path)}/`.startsWith(`${WORKSPACE}/`);
const operands = (args: Argument[]): Argument[] => args.filter((arg) => !arg?.startsWith("-"));

function afterGitOptions(args: Argument[]): Argument[] {
  const [first, ...rest] = args;
  return first?.startsWith("-") ? afterGitOptions(first === "-C" || first === "-c" ? rest.slice(1) : rest) : args;
}

/** Refuses a push only when its target is certain. The git proxy decides the rest. */
function pushRule(args: Argument[], { identity, branch }: RunPolicy): Verdict | undefined {
  if (identity !== "write") return refuse("identity:push", "This agent may not push.");
  const [remote, ...refspecs] = operands(args);
  const targets = refspecs.map((refspec) => refspec?.replace(/^\+|^.+:/, "").replace("refs/heads/", ""));
  const beyond =
    args.some((arg) => ["--all", "--tags", "--mirror", "--delete"].includes(arg ?? "")) ||
    remote?.includes(":") ||
    targets.some((target) => target !== undefined && target !== "HEAD" && target !== branch);
  return beyond
    ? refuse(
        "identity:push",
        `This run may push only its own branch, ${branch}. Push with: git push origin HEAD:${branch}`,
      )
    : undefined;
}

const readOnly = (what: string): Verdict =>
  refuse("identity:read", `This agent may not change the checkout, and ${what} would. Use /tmp for scratch files.`);

function commandRule({ program, args }: SimpleCommand, policy: RunPolicy): Verdict | undefined {
  const [verb, ...rest] = program === "git" ? afterGitOptions(args) : [];
  if (verb === "push") return pushRule(rest, policy);
  if (policy.identity === "write") return undefined;
  if (verb && CHANGES_CHECKOUT.includes(verb)) return readOnly(`git ${verb}`);
  return CHANGES_FILES.includes(program) && operands(args).some(inCheckout) ? readOnly(program) : undefined;
}

export function shellRule(source: string, policy: RunPolicy): Verdict | undefined {
  const { commands, writes, error } = analyse(source);
  if (error) return refuse("shell:syntax", `The command does not parse: ${error}`);
  if (policy.identity !== "write" && writes.some(inCheckout)) return readOnly("this redirect");
  return commands.map((command) => commandRule(command, policy)).find(Boolean);
}
