// Finds the registries that the host's package managers use. Sandboxes get their addresses and certificates, but never
// credentials.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { memoize } from "#core/memoize.ts";
import { authorityOf, isListed, type Target, targetOf } from "./hosts.ts";
import { hostSettings, readFileOrEmpty, type Variables } from "./registry-files.ts";

export interface RegistrySettings {
  /** The variables that point a sandbox's package managers at the same registries. */
  env: Record<string, string>;
  /** Certificates in PEM, by the variable that must name their file. */
  certificates: Record<string, string>;
  /** The hosts that the settings name. */
  hosts: string[];
}

const ADDRESS = /https?:\/\/[^\s,|"']+/g;
const hostsIn = (text: string): string[] =>
  (text.match(ADDRESS) ?? []).flatMap((address) =>
    URL.canParse(address) ? authorityOf(targetOf(new URL(address))) : [],
  );

/** Removes credentials from URLs. They may come before the host or in the query. */
const withoutLogins = (text: string): string =>
  text.replace(/(?<=:\/\/)[^\s/]*@/g, "").replace(ADDRESS, (address) => address.replace(/[?#].*/, ""));

export function splitCertificates(text: string): string[] {
  return (text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((pem) => `${pem}\n`);
}

/** Returns only the certificates in a file, because a bundle may also contain a private key. */
export const readCertificates = (path: string): string => splitCertificates(readFileOrEmpty(path)).join("");

function mapValues(record: Record<string, string>, change: (value: string) => string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(record)
      .map(([name, value]) => [name, change(value)])
      .filter(([, value]) => value),
  );
}

export const registrySettings: (variables: Variables) => RegistrySettings = memoize((variables) => {
  const { addresses, certificateFiles } = hostSettings(variables);
  const env = mapValues(addresses, withoutLogins);
  return {
    env,
    certificates: mapValues(certificateFiles, readCertificates),
    hosts: Object.values(env).flatMap(hostsIn),
  };
});

const PIP_DEFAULT =
  "from pip._internal.models.index import PyPI as i; print(i.simple_url, 'https://' + i.file_storage_domain)";

/** The command that prints each package manager's registry, for when its variable is not set. */
const REGISTRY_COMMANDS: [variable: string, program: string, ...args: string[]][] = [
  ["npm_config_registry", "npm", "config", "get", "registry"],
  ["YARN_REGISTRY", "yarn", "config", "get", "registry"],
  ["PIP_INDEX_URL", "python3", "-c", PIP_DEFAULT],
  ["GOPROXY", "go", "env", "GOPROXY"],
  ["", "gem", "sources"],
];

/** Returns every registry's host. Asking the package managers takes about a second, so it is done on first use. */
export const registryHosts: (variables: Variables) => Promise<string[]> = memoize(async (variables) => {
  const { env, hosts } = registrySettings(variables);
  const options = {
    cwd: "/",
    timeout: 30_000,
    env: { ...process.env, ...variables, COREPACK_ENABLE_NETWORK: "0", npm_config_update_notifier: "false" },
  };
  const results = await Promise.allSettled(
    REGISTRY_COMMANDS.filter(([variable]) => !env[variable]).map(([, program, ...args]) =>
      promisify(execFile)(program, args, options),
    ),
  );
  const defaults = results.flatMap((result) => (result.status === "fulfilled" ? hostsIn(result.value.stdout) : []));
  return [...new Set([...hosts, ...defaults])];
});

export async function isRegistry(variables: Variables, target: Target): Promise<boolean> {
  return isListed(registrySettings(variables).hosts, target) || isListed(await registryHosts(variables), target);
}
