import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { AppError, messageOf } from "#core/errors.ts";
import { withoutVariable } from "./env-file.ts";
import { envFileBeside, loadConfig } from "./load.ts";

/** Sets one variable in `.env.local`, and keeps the rest of the file. The value must hold no single quote. */
export function saveVariable(configFile: string, name: string, value: string): void {
  // This throws if either file is broken, in which case the new value could not be loaded.
  loadConfig(configFile);
  const path = envFileBeside(configFile);
  try {
    const others = withoutVariable(existsSync(path) ? readFileSync(path, "utf8") : "", name).trimEnd();
    writeFileSync(path, `${others && `${others}\n`}${name}='${value}'\n`, { mode: 0o600 });
  } catch (error) {
    throw new AppError("setup", `Cannot write ${path}: ${messageOf(error)}. Set ${name} in the server's environment.`);
  }
}
