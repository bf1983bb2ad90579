// The form and `repos set` take each of a repo's settings as plain text, with one entry on each line.
import { invalidInput, type Problem, problemsOf, zodMessages } from "#core/input.ts";
import { type RepoSettingsLayer, repoSettingsSchema } from "#platform/config/blocks/environment.ts";

export type SettingsFields = Record<"image" | "packages" | "tools" | "env" | "services" | "setup" | "checks", string>;

export function toFields({ environment = {}, setup = "", checks = [] }: RepoSettingsLayer): SettingsFields {
  const { image = "", packages = [], tools = {}, env = {}, services = {} } = environment;
  const entries = <Value>(map: Record<string, Value>, line: (name: string, value: Value) => string): string =>
    Object.entries(map)
      .map(([name, value]) => line(name, value))
      .join("\n");
  return {
    image,
    packages: packages.join(" "),
    tools: entries(tools, (name, version) => `${name} ${version}`),
    env: entries(env, (name, value) => `${name}=${/^["'\s]|\s$/.test(value) ? `"${value}"` : value}`),
    services: entries(services, (name, { command, port }) => `${name}${port ? `:${port}` : ""} = ${command}`),
    setup,
    checks: checks.join("\n"),
  };
}

function linesOf(text: string): string[] {
  return text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
}

/** Throws an error that names each wrong field. An empty field sets nothing. */
export function fromFields(fields: SettingsFields): RepoSettingsLayer {
  const problems: Problem[] = [];
  function readMap(
    field: keyof SettingsFields,
    pattern: RegExp,
    example: string,
    toValue: (parts: string[]) => unknown,
  ): unknown {
    const map = new Map<string, unknown>();
    for (const line of linesOf(fields[field])) {
      const [, name, ...parts] = pattern.exec(line) ?? [];
      if (!name) problems.push({ path: [field], message: `expected lines such as ${example}` });
      else if (map.has(name)) problems.push({ path: [field], message: `${name} is given twice` });
      else map.set(name, toValue(parts));
    }
    return map.size > 0 ? Object.fromEntries(map) : undefined;
  }
  const unquoted = ([text = ""]: string[]): string => text.replace(/^(["'])(.*)\1$/, "$2");
  const listed = (items: string[]): string[] | undefined => (items.length > 0 ? items : undefined);

  const settings = {
    environment: {
      image: fields.image.trim() || undefined,
      packages: listed(fields.packages.split(/[\s,]+/).filter(Boolean)),
      tools: readMap("tools", /^([^\s=@:]+)[\s=@:]+(.+)$/, "node 22", unquoted),
      env: readMap("env", /^(?:export\s+)?([^\s=]+)\s*=\s*(.*)$/, "NAME=value", unquoted),
      services: readMap(
        "services",
        /^([^\s=:]+)(?:\s*:\s*(\d+))?\s*=\s*(.+)$/,
        "web:3000 = npm run dev",
        ([port, command]) => ({
          command,
          port,
        }),
      ),
    },
    setup: fields.setup.replaceAll("\r\n", "\n").trim() || undefined,
    checks: listed(linesOf(fields.checks)),
  };
  const parsed = repoSettingsSchema.safeParse(settings, { error: zodMessages });
  for (const { path, message } of parsed.success ? [] : problemsOf(parsed.error)) {
    const [field = "", entry] = path[0] === "environment" ? path.slice(1) : path;
    problems.push({ path: [field], message: typeof entry === "string" ? `${entry}: ${message}` : message });
  }
  if (!parsed.success || problems.length > 0) throw invalidInput(problems);
  return parsed.data;
}
