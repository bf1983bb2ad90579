import type { Services } from "#core/services.ts";
import type { EnvironmentPlan } from "./plan.ts";
import { describeStep } from "./run-setup.ts";
import { SERVICE_LOGS } from "./services.ts";
import { describeTool, type Tool } from "./toolchains/catalog.ts";
import { installedVersion } from "./toolchains/conda.ts";
import { usesServerNode } from "./toolchains/provide.ts";

const MAX_HOSTS_NAMED = 10;

function describeTools(services: Services, tools: readonly Tool[]): string {
  const others = tools.filter((tool) => !usesServerNode(tool));
  const node = others.some(({ name }) => name === "node") ? [] : [`node ${process.versions.node}`];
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

/** Returns the lines of the system prompt that say what the sandbox has. They come from the plan, so they never wait. */
export function describeEnvironment(services: Services, plan: EnvironmentPlan): string {
  const { steps } = plan.install;
  const running = Object.entries(plan.services).map(([name, { port }]) => (port ? `${name} (port ${port})` : name));
  return [
    describeTools(services, plan.tools),
    steps.length > 0 &&
      `Already run on the default branch: ${steps.map(describeStep).join(", ")}. If this branch's dependencies differ, install them.`,
    running.length > 0 && `Services, already started: ${running.join(", ")}. Their logs are in ${SERVICE_LOGS}.`,
    describeNetwork(services),
    "Background processes last until the run ends.",
  ]
    .filter(Boolean)
    .join("\n");
}
