import { AppError, messageOf } from "#core/errors.ts";
import { describeProblem, problemsOf, zodMessages } from "#core/input.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { type RepoSettingsLayer, repoSettingsSchema, type ServiceConfig } from "#platform/config/blocks/environment.ts";
import { configFileError } from "#platform/config/errors.ts";
import { readYaml } from "#platform/config/yaml.ts";

/** The first of these that exists is read. */
export const SETTINGS_FILES = [".switchboard.yaml", ".switchboard.yml"];

const MAX_FILE_CHARACTERS = 100_000;

/** What people have set for a repo. It holds no guesses: `resolveEnvironment` adds those. */
export interface RepoSettings {
  environment: {
    image?: string;
    packages: string[];
    tools: Record<string, string>;
    env: Record<string, string>;
    services: Record<string, ServiceConfig>;
  };
  setup?: string;
  checks: string[];
}

/** Throws an error that names each wrong line. */
export function parseSettingsFile(text: string, file: string): RepoSettingsLayer {
  if (text.length > MAX_FILE_CHARACTERS)
    throw configFileError(file, [{ line: 1, message: "the file has more than 100,000 characters" }]);
  const { value, errors, lineOf } = readYaml(text.replace(/\r\n?/g, "\n"), file);
  const parsed = repoSettingsSchema.safeParse(value, { error: zodMessages });
  for (const problem of parsed.success ? [] : problemsOf(parsed.error))
    errors.push({ line: lineOf(problem.path), message: describeProblem(problem) });
  if (!parsed.success || errors.length > 0) throw configFileError(file, errors);
  return parsed.data;
}

/** A later layer wins. Tools, variables and services are merged by name, and a list is replaced whole. */
export function mergeSettings(...layers: RepoSettingsLayer[]): RepoSettings {
  return layers.reduce<RepoSettings>(
    (under, { environment: over = {}, setup, checks }) => ({
      environment: {
        image: over.image ?? under.environment.image,
        packages: over.packages ?? under.environment.packages,
        tools: { ...under.environment.tools, ...over.tools },
        env: { ...under.environment.env, ...over.env },
        services: { ...under.environment.services, ...over.services },
      },
      setup: setup ?? under.setup,
      checks: checks ?? under.checks,
    }),
    { environment: { packages: [], tools: {}, env: {}, services: {} }, checks: [] },
  );
}

/** Reads the repo's own file from the default branch, so that a run cannot change its own settings. */
export async function readSettingsFile(mirror: Mirror): Promise<{ file?: string; settings: RepoSettingsLayer }> {
  const [[file, text = ""] = []] = await readFiles(mirror, SETTINGS_FILES);
  if (!file) return { settings: {} };
  try {
    return { file, settings: parseSettingsFile(text, file) };
  } catch (error) {
    // Going on without the file would drop the checks that it requires.
    throw new AppError(
      "setup",
      `The settings of ${mirror.repo.name} cannot be read. Fix them on ${mirror.defaultBranch}.\n${messageOf(error)}`,
    );
  }
}

/** Returns a repo's settings: those in config.yaml or the form, over those in its `.switchboard.yaml`. */
export async function loadRepoSettings(mirror: Mirror): Promise<RepoSettings> {
  return mergeSettings((await readSettingsFile(mirror)).settings, mirror.repo);
}
