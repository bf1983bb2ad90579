// What each package manager's settings on the server contribute, and helpers for reading them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "#platform/config/load.ts";
import type { Login } from "../logins.ts";

export type Variables = Config["variables"];
export type Settings = Record<string, string>;

export interface Host {
  variables: Variables;
  home: string;
  /** The user's folder for settings, usually `~/.config`. */
  configFolder: string;
}

export interface ManagerSettings {
  /** Variables for a sandbox. Each URL in them is a registry, and its login is removed before it crosses. */
  env?: Settings;
  /** Registries that no variable names. */
  addresses?: string[];
  /** Logins that are stored apart from their registry's URL. */
  logins?: Login[];
  /** Paths of certificate files, by the variable that must name them in a sandbox. */
  certificateFiles?: Settings;
  /** Files for a sandbox's home folder, for settings that no variable can carry. They must hold no login. */
  homeFiles?: Settings;
}

export type Manager = (host: Host) => ManagerSettings;

const ADDRESS = /https?:\/\/[^\s,|"'<>()]+/g;

export const addressesIn = (text: string): string[] => (text.match(ADDRESS) ?? []).filter((url) => URL.canParse(url));

/** Removes credentials from URLs. They may come before the host or in the query. */
export const withoutLogins = (text: string): string =>
  text.replace(/(?<=:\/\/)[^\s/]*@/g, "").replace(ADDRESS, (address) => address.replace(/[?#].*/, ""));

export function readFileOrEmpty(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch {
    return "";
  }
}

/** Returns the paths of a folder's files whose names match, or none if it cannot be read. */
export function listFiles(folder: string, pattern: RegExp): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => pattern.test(name))
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

export function pick(settings: object, pattern: RegExp, rename = (name: string): string => name): Settings {
  const found = Object.entries(settings).filter(([name, value]) => pattern.test(name) && typeof value === "string");
  return Object.fromEntries(found.map(([name, value]) => [rename(name), value]));
}
