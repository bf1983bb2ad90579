// Collects the registries that the server is set up for. Sandboxes get their addresses and certificates, but no logins.
import { homedir } from "node:os";
import { join } from "node:path";
import { log } from "#core/log.ts";
import { memoize } from "#core/memoize.ts";
import type { Config } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import { authorityOf, targetOf } from "../hosts.ts";
import { basicLogin, type Login, loginsInAddresses, loginsInNetrc, secretsOf } from "./logins.ts";
import { apt } from "./managers/apt.ts";
import { cargo } from "./managers/cargo.ts";
import { conda } from "./managers/conda.ts";
import { go } from "./managers/go.ts";
import {
  addressesIn,
  type Host,
  listFiles,
  type ManagerSettings,
  pick,
  readFileOrEmpty,
  type Settings,
  withoutLogins,
} from "./managers/manager.ts";
import { maven } from "./managers/maven.ts";
import { npm } from "./managers/npm.ts";
import { python } from "./managers/python.ts";
import { ruby } from "./managers/ruby.ts";

const MANAGERS = { npm, python, go, cargo, maven, ruby, conda, apt };
const CERTIFICATE_VARIABLES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|(GIT_SSL|CARGO_HTTP)_CAINFO)$/;

export interface RegistrySettings {
  /** The variables that point a sandbox's package managers at the same registries. */
  env: Settings;
  /** The files that do the same, by their path in a sandbox's home folder. */
  homeFiles: Settings;
  /** Certificates in PEM, by the variable that must name their file. */
  certificates: Settings;
  /** The hosts that the settings name. */
  hosts: string[];
  /** These must stay in the server. */
  logins: Login[];
}

export const hostOf = (address: string): string => authorityOf(targetOf(new URL(address)));

export function splitCertificates(text: string): string[] {
  return (text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((pem) => `${pem}\n`);
}

/** Returns only the certificates in a file, because a bundle may also contain a private key. */
export const readCertificates = (path: string): string => splitCertificates(readFileOrEmpty(path)).join("");

function mapValues(record: Settings, change: (value: string) => string): Settings {
  return Object.fromEntries(
    Object.entries(record)
      .map(([name, value]) => [name, change(value)])
      .filter(([, value]) => value),
  );
}

function readManagers(host: Host): ManagerSettings[] {
  return Object.entries(MANAGERS).flatMap(([manager, read]) => {
    try {
      return read(host);
    } catch {
      // A parser's error quotes the file, which may hold a password.
      log.warn({ manager }, "could not parse a package manager's settings, so sandboxes do not get them");
      return [];
    }
  });
}

function fromConfig({ egress, variables }: Config): ManagerSettings {
  return {
    addresses: egress.registries.map(({ url }) => url),
    logins: egress.registries.flatMap(({ url, username, tokenEnv }) => {
      const token = tokenEnv && variables[tokenEnv]?.trim();
      return token ? { address: url, authorization: username ? basicLogin(username, token) : `Bearer ${token}` } : [];
    }),
  };
}

export const registrySettings: (config: Config) => RegistrySettings = memoize((config) => {
  const { variables } = config;
  const home = variables.HOME || homedir();
  const configFolder = variables.XDG_CONFIG_HOME || join(home, ".config");
  const all = [fromConfig(config), ...readManagers({ variables, home, configFolder })];
  const merged = (key: "env" | "homeFiles" | "certificateFiles"): Settings =>
    Object.assign({}, ...all.map((each) => each[key]));

  const addresses = [
    ...Object.values(merged("env")).flatMap(addressesIn),
    ...all.flatMap((each) => each.addresses ?? []),
  ];
  const netrcFiles = [
    variables.NETRC || join(home, ".netrc"),
    "/etc/apt/auth.conf",
    ...listFiles("/etc/apt/auth.conf.d", /\.conf$/),
  ];
  const logins = [
    ...all.flatMap((each) => each.logins ?? []),
    ...loginsInAddresses(addresses),
    ...loginsInNetrc(netrcFiles.map(readFileOrEmpty).join("\n"), addresses),
  ];
  for (const secret of logins.flatMap(secretsOf)) addSecret(secret);
  return {
    env: mapValues(merged("env"), withoutLogins),
    homeFiles: merged("homeFiles"),
    certificates: mapValues(
      { ...merged("certificateFiles"), ...pick(variables, CERTIFICATE_VARIABLES) },
      readCertificates,
    ),
    hosts: [...new Set(addresses.map(hostOf))],
    logins,
  };
});
