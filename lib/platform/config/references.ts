import { hasFields } from "#core/fields.ts";
import type { Problem } from "#core/input.ts";
import { didYouMean, notOneOf } from "#core/suggest.ts";
import { unknownAgentMessage } from "./agents.ts";
import { parseGroupName, type RepoAccess } from "./blocks/access.ts";
import { BUILTIN_AGENTS } from "./builtin-agents.ts";
import { PROVIDER_DEFAULTS } from "./builtin-providers.ts";
import type { ConfigFile } from "./schema.ts";

/** The names that a setting may refer to, besides the built-in providers. */
export interface KnownNames {
  agents: string[];
  providers: string[];
  repos: string[];
}

interface References {
  agent?: string;
  repo?: string;
  model?: string;
  fallbacks?: string[];
  models?: Record<string, string>;
  efforts?: object;
  harness?: object;
}

/** Returns a problem for each reference to an agent, provider or repo that does not exist. */
export function findUnknownNames(settings: References, known: KnownNames, prefix: string[] = []): Problem[] {
  const problems: Problem[] = [];
  const report = (path: PropertyKey[], message: string): void =>
    void problems.push({ path: [...prefix, ...path], message });
  function checkAgent(name: string | undefined, ...path: string[]): void {
    if (name && !known.agents.includes(name)) report(path, unknownAgentMessage(name, known.agents));
  }
  function checkModel(id: string | undefined, ...path: PropertyKey[]): void {
    const provider = id?.split("/", 1)[0];
    if (!provider || known.providers.includes(provider) || PROVIDER_DEFAULTS.has(provider)) return;
    report(
      path,
      notOneOf(provider, "a provider", "providers", [...new Set([...known.providers, ...PROVIDER_DEFAULTS.keys()])]),
    );
  }

  checkAgent(settings.agent, "agent");
  for (const key of ["harness", "models", "efforts"] as const)
    for (const name of Object.keys(settings[key] ?? {})) checkAgent(name, key, name);
  checkModel(settings.model, "model");
  for (const [agent, id] of Object.entries(settings.models ?? {})) checkModel(id, "models", agent);
  for (const [index, id] of settings.fallbacks?.entries() ?? []) checkModel(id, "fallbacks", index);
  if (settings.repo && !known.repos.includes(settings.repo))
    report(["repo"], notOneOf(settings.repo, "a repo", "repos", known.repos));
  return problems;
}

/** Returns a problem for each group in a repo's access lists that does not exist. */
export function findUnknownGroups(access: RepoAccess | undefined, groups: string[], prefix: string[] = []): Problem[] {
  return (["read", "write"] as const).flatMap((level) =>
    (access?.[level] ?? []).flatMap((entry, index) => {
      const group = parseGroupName(entry);
      if (group === undefined || groups.includes(group)) return [];
      return { path: [...prefix, level, index], message: notOneOf(group, "a group", "groups", groups) };
    }),
  );
}

/**
 * Checks every reference in the file. Known names come from the raw YAML, so that an invalid entry is not also reported
 * as missing.
 */
export function findUnknownNamesInFile(file: ConfigFile, written: unknown): Problem[] {
  const namesIn = (block: string): string[] => Object.keys((hasFields(written) && written[block]) || {});
  const known = {
    agents: [...new Set([...Object.keys(BUILTIN_AGENTS), ...namesIn("agents")])],
    providers: namesIn("providers"),
    repos: namesIn("repos"),
  };
  const incomplete = Object.entries(file.providers).filter(
    ([name, { wire, baseUrl }]) => !PROVIDER_DEFAULTS.has(name) && !(wire && baseUrl),
  );
  return [
    ...incomplete.map(([name]) => ({
      path: ["providers", name],
      message: `a provider that is not built in needs both wire and baseUrl${didYouMean(name, [...PROVIDER_DEFAULTS.keys()])}`,
    })),
    ...Object.entries(file.repos).flatMap(([name, { access }]) =>
      findUnknownGroups(access, namesIn("groups"), ["repos", name, "access"]),
    ),
    ...findUnknownNames({ harness: file.harness }, known),
    ...findUnknownNames(file.defaults, known, ["defaults"]),
    ...(["profiles", "agents"] as const).flatMap((block) =>
      Object.entries(file[block]).flatMap(([name, { model, fallbacks }]) =>
        findUnknownNames({ model, fallbacks }, known, [block, name]),
      ),
    ),
    ...Object.entries(file.triggers).flatMap(([name, { agent, repo }]) =>
      findUnknownNames({ agent, repo }, known, ["triggers", name]),
    ),
    ...(["channels", "users"] as const).flatMap((block) =>
      Object.entries(file[block]).flatMap(([name, settings]) => findUnknownNames(settings, known, [block, name])),
    ),
  ];
}
