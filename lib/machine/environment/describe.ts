import type { Services } from "#core/services.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { otherServiceName } from "./other-repos.ts";
import type { EnvironmentPlan } from "./plan.ts";
import { describeStep } from "./run-setup.ts";
import { SERVICE_LOGS } from "./services.ts";
import { describeTool } from "./toolchains/catalog.ts";
import { installedVersion } from "./toolchains/conda.ts";
import { usesServerNode } from "./toolchains/provide.ts";

const MAX_HOSTS_NAMED = 10;

function describeSystem(services: Services, { image, packages }: EnvironmentPlan): string {
  if (!systemOf(services).writable)
    return "System: Linux, read-only. You are not root and cannot use apt, so install programs in your home folder.";
  const name = image ? `the image ${image.name}` : "Debian, with git, curl, gcc, make and python3";
  const added = packages.length > 0 ? `, and ${packages.join(", ")}` : "";
  const example = image ? "" : ", such as a database with apt-get";
  return `System: ${name}${added}. You are root in it: install what you need${example}.`;
}

function describeTools(services: Services, { tools, image }: EnvironmentPlan): string | undefined {
  const others = tools.filter((tool) => image || !usesServerNode(tool));
  const node = image || others.some(({ name }) => name === "node") ? [] : [`node ${process.versions.node}`];
  if (node.length + others.length === 0) return undefined;
  const named = others.map((tool) => describeTool({ ...tool, range: installedVersion(services, tool) ?? tool.range }));
  const venv = tools.some(({ name }) => name === "python") ? " A Python virtual environment is active." : "";
  return `Tools: ${[...node, ...named].join(", ")}.${venv}`;
}

function describeNetwork({ config }: Services): string {
  const { allow } = config.current.egress;
  const named = [...allow.slice(0, MAX_HOSTS_NAMED), ...(allow.length > MAX_HOSTS_NAMED ? ["a few more"] : [])];
  const hosts = allow.includes("*") ? "any public host" : named.join(", ") || "no other host";
  return `Network: the repo as origin, the package registries (read-only), and ${hosts}. There is no Docker.`;
}

function describeSetup({ install: { steps } }: EnvironmentPlan): string | undefined {
  if (steps.length === 0) return undefined;
  return `Already run on the default branch: ${steps.map(describeStep).join(", ")}. If this branch's dependencies differ, install them.`;
}

function describeServices({ services }: EnvironmentPlan, nameOf = (name: string): string => name): string | undefined {
  const running = Object.entries(services).map(([name, { port }]) => nameOf(name) + (port ? ` (port ${port})` : ""));
  if (running.length === 0) return undefined;
  return `Services, already started: ${running.join(", ")}. Their logs are in ${SERVICE_LOGS}.`;
}

/** Returns the sentences that say what a thread's other repo has, at `root`. */
export function describeOtherEnvironment(services: Services, plan: EnvironmentPlan, root: string): string[] {
  const { image, tools, install, env } = plan;
  const hasOwn = tools.length + install.steps.length + Object.keys(env).length > 0;
  return [
    hasOwn &&
      `After \`cd ${root}\`, a command has that repo's own tools, variables and dependencies, and not the main repo's.`,
    tools.length > 0 && describeTools(services, plan),
    describeSetup(plan),
    describeServices(plan, (name) => otherServiceName(root, name)),
    image && `Its image, ${image.name}, is not used here, because the sandbox has the main repo's system.`,
  ].filter((sentence) => typeof sentence === "string");
}

/** Returns the lines of the system prompt that say what the sandbox has. They come from the plan, so they never wait. */
export function describeEnvironment(services: Services, plan: EnvironmentPlan): string {
  return [
    describeSystem(services, plan),
    describeTools(services, plan),
    describeSetup(plan),
    describeServices(plan),
    describeNetwork(services),
    "Background processes last until the run ends.",
  ]
    .filter(Boolean)
    .join("\n");
}
