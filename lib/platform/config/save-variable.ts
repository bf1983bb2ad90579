import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import type { Context } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { audit } from "#platform/access/audit.ts";
import { addSecret } from "#platform/record/mask.ts";
import { withoutVariable } from "./env-file.ts";
import { envFileBeside, loadConfig } from "./load.ts";
import { reloadConfig } from "./reload.ts";

export const savableSecret: z.ZodString = z
  .string()
  .trim()
  .regex(/^[!#-&(-_a-~]{8,4096}$/, "expected the key alone, with no spaces or quotes");

function writeVariable(configFile: string, name: string, value: string): void {
  const path = envFileBeside(configFile);
  try {
    const text = existsSync(path) ? readFileSync(path, "utf8").replace(/\r\n?/g, "\n") : "";
    const others = withoutVariable(text, name);
    const entry = `${others === "" || others.endsWith("\n") ? "" : "\n"}${name}='${value}'\n`;
    // Appending cannot lose the other keys, even on a full disk.
    if (others === text) appendFileSync(path, entry, { mode: 0o600, flush: true });
    else writeFileSync(path, (others + entry).trimStart(), { flush: true });
  } catch (error) {
    throw new AppError("setup", `Cannot write ${path}: ${messageOf(error)}. Set ${name} in the server's environment.`);
  }
}

/** Saves a secret in this node's `.env.local` and reloads, unless `test` rejects with the secret in place. */
export async function saveVariable(
  context: Context,
  name: string,
  value: string,
  test: (trial: Context) => Promise<unknown>,
): Promise<void> {
  if (process.env[name] && process.env[name] !== value)
    throw new AppError(
      "conflict",
      `The server's environment sets ${name}, which wins over .env.local. Change it there.`,
    );
  // This throws if either file is broken, in which case the new value could not be loaded.
  loadConfig(context.env.configFile);
  addSecret(value);
  const { current } = context.config;
  await test({ ...context, config: { current: { ...current, variables: { ...current.variables, [name]: value } } } });
  writeVariable(context.env.configFile, name, value);
  await audit(context.db, context.actor, "config.variable", { name });
  await reloadConfig.run(context, {});
}
