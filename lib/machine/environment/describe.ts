import type { Services } from "#core/services.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import type { EnvironmentPlan } from "./plan.ts";
import { describeStep } from "./run-setup.ts";
import { SERVICE_LOGS } from "./services.ts";
import { describeTool, isPackageManager } from "./toolchains/catalog.ts";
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

/** Returns a sentence about what a thread's other repo has only where it is the main one, if there is any such thing. */
export function describeWhatOtherLacks({ tools, packages, env, services }: EnvironmentPlan): string[] {
  const lacking = [
    ...tools.filter((tool) => isPackageManager(tool) || (tool.name === "node" && tool.range !== "*")).map(describeTool),
    ...(tools.some(({ name }) => name === "python") ? ["its Python virtual environment"] : []),
    ...packages,
    ...(Object.keys(env).length > 0 ? ["its variables"] : []),
    ...Object.keys(services).map((name) => `the service ${name}`),
  ];
  return lacking.length > 0 ? [`These were not set up for it, so provide what you need: ${lacking.join(", ")}.`] : [];
}

/** Returns the lines of the system prompt that say what the sandbox has. They come from the plan, so they never wait. */
export function describeEnvironment(services: Services, plan: EnvironmentPlan): string {
  const { steps } = plan.install;
  const running = Object.entries(plan.services).map(([name, { port }]) => (port ? `${name} (port ${port})` : name));
  return [
    describeSystem(services, plan),
    describeTools(services, plan),
    steps.length > 0 &&
      `Already run on the default branch: ${steps.map(describeStep).join(", ")}. If this branch's dependencies differ, install them.`,
    running.length > 0 && `Services, already started: ${running.join(", ")}. Their logs are in ${SERVICE_LOGS}.`,
    describeNetwork(services),
    "Background processes last until the run ends.",
  ]
    .filter(Boolean)
    .join("\n");
}
