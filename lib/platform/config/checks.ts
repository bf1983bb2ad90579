import { existsSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { envFileBeside, loadConfig, readEnvFile } from "./load.ts";
import { withoutOverrides } from "./overrides.ts";

const RELOAD = cliCommand("config reload");

function checkFile({ env, config }: Services): Check {
  const name = "config";
  try {
    const { variables, ...fresh } = loadConfig(env.configFile);
    const { variables: live, ...current } = withoutOverrides(config.current);
    const isLive =
      isDeepStrictEqual(fresh, current) &&
      Object.keys(readEnvFile(env.configFile)).every((key) => variables[key] === live[key]);
    if (!isLive)
      return { name, ok: false, detail: "The files have changed since they were read.", cure: `Run ${RELOAD}.` };
    return {
      name,
      ok: true,
      detail: existsSync(env.configFile) ? env.configFile : `Defaults, with no ${env.configFile}`,
    };
  } catch (error) {
    return {
      name,
      ok: false,
      detail: messageOf(error),
      cure: `The next start would fail. Fix the error, then run ${RELOAD}.`,
    };
  }
}

function checkEnvFile({ env }: Services): Check[] {
  const path = envFileBeside(env.configFile);
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  if (mode === undefined) return [];
  // A world-readable file gets only a note: editors create files that way, and the parent folder may be private.
  const note = mode & 0o004 ? ", which other users may be able to read (chmod 600 it)" : "";
  return [{ name: "env file", ok: true, detail: path + note }];
}

export async function checks(services: Services): Promise<Check[]> {
  return [checkFile(services), ...checkEnvFile(services)];
}
