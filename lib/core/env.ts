import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { AppError } from "./errors.ts";

/** Whether this is the build that `npm run dev` makes. The bundler replaces the variable with a constant. */
export const IS_DEV: boolean = process.env.SWITCHBOARD_BUILD === "dev";

/** Returns the path of something that bin/setup/bundle.js builds. */
export function builtPath(root: string, name: string): string {
  return join(root, IS_DEV ? ".dev/dist" : "dist", name);
}

type Variables = Readonly<Record<string, string | undefined>>;

/** The paths, addresses and switches that environment variables set. */
export interface Env {
  /** The folder with the build: the checkout, or packed/ in an installed package. */
  root: string;
  /** The script that is the `switchboard` command. */
  launcher: string;
  home: string;
  configFile: string;
  host: string;
  port: number;
  publicUrl: string | undefined;
  /** Each preview has a host name under this one. It may have a port. */
  previewDomain: string;
  databaseUrl: string | undefined;
  /** Whether hosts start with the server. Otherwise each starts with the first run that needs it. */
  warmHosts: boolean;
}

function packageRoot(folder: string): string {
  return existsSync(join(folder, "package.json")) || folder === "/" ? folder : packageRoot(dirname(folder));
}

export function dataFolder(variables: Variables = process.env): string {
  const shared = variables.XDG_DATA_HOME || join(homedir(), ".local/share");
  return resolve(variables.SWITCHBOARD_HOME || join(shared, "switchboard"));
}

export function readEnv(variables: Variables = process.env): Env {
  const root = packageRoot(import.meta.dirname);
  const home = dataFolder(variables);
  const isCheckout = existsSync(join(root, "package-lock.json"));
  const port = Number(variables.PORT || 3000);
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new AppError("setup", `PORT must be a number up to 65535, not "${variables.PORT}".`);
  }
  const publicUrl = variables.PUBLIC_BASE_URL?.trim().replace(/\/+$/, "") || undefined;
  if (publicUrl && !(/^https?:\/\//.test(publicUrl) && URL.canParse(publicUrl))) {
    throw new AppError(
      "setup",
      `PUBLIC_BASE_URL must be an address that starts with https:// or http://, not "${publicUrl}".`,
    );
  }
  const previewDomain = (variables.PREVIEW_DOMAIN?.trim() || "localhost")
    .toLowerCase()
    .replace(/^(https?:\/\/)?(\*?\.)?|\.?\/*$/g, "");
  if (!/^([a-z\d-]+\.)*[a-z][a-z\d-]*(:\d+)?$/.test(previewDomain) || !URL.canParse(`http://${previewDomain}`))
    throw new AppError(
      "setup",
      `PREVIEW_DOMAIN must be a host name such as example.dev, not "${variables.PREVIEW_DOMAIN}".`,
    );
  return {
    root,
    launcher: join(isCheckout ? root : dirname(root), "bin/launch.js"),
    home,
    configFile: resolve(variables.SWITCHBOARD_CONFIG || join(isCheckout ? root : home, "config.yaml")),
    host: variables.HOST || "127.0.0.1",
    port,
    publicUrl,
    previewDomain,
    databaseUrl: variables.DATABASE_URL || undefined,
    warmHosts: variables.SWITCHBOARD_WARM_HOSTS !== "0",
  };
}
