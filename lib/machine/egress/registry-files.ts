// Reads the settings of npm, pip and other package managers on the host.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { parse } from "ini";
import type { Config } from "#platform/config/load.ts";
import { isSecretName } from "#platform/record/mask.ts";

export type Variables = Config["variables"];
type Settings = Record<string, string>;

const ADDRESS_VARIABLES =
  /^(COREPACK_NPM_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?|UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL)|GOPROXY|CARGO_REGISTRIES_\w+_INDEX)$/;
const CERTIFICATE_VARIABLES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|(GIT_SSL|CARGO_HTTP)_CAINFO)$/;

export function readFileOrEmpty(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch {
    return "";
  }
}

function pick(settings: Variables, pattern: RegExp, rename = (name: string): string => name): Settings {
  const found = Object.entries(settings).filter(([name, value]) => pattern.test(name) && typeof value === "string");
  return Object.fromEntries(found.map(([name, value]) => [rename(name), value ?? ""]));
}

const configFolder = (variables: Variables, home: string): string => variables.XDG_CONFIG_HOME || join(home, ".config");

/** Returns npm's settings, keyed by environment variable. Later sources override earlier ones. */
function npmSettings(variables: Variables, home: string): Settings {
  const fromVariables = pick(variables, /^npm_config_/i, (name) => name.toLowerCase());
  // The server may run on a Node of its own, while the host's npm keeps its settings under another prefix.
  const prefixes = ["/", "/usr", "/usr/local", dirname(dirname(process.execPath))];
  const global = fromVariables.npm_config_globalconfig;
  const files = [
    ...prefixes.map((prefix) => join(prefix, "etc/npmrc")),
    ...(global ? [global] : []),
    fromVariables.npm_config_userconfig ?? join(home, ".npmrc"),
  ];
  const publicValue = (name: string): string => (isSecretName(name) ? "" : (variables[name] ?? ""));
  const expanded = (text: string): string =>
    text.replace(/\$\{(\w+)\}/g, (_, name) => publicValue(name)).replace(/(?<==\s*)~(?=\/)/g, home);
  const fromFiles = files.map((file) =>
    pick(parse(expanded(readFileOrEmpty(file))), /./, (name) => `npm_config_${name}`),
  );
  return Object.assign({}, ...fromFiles, fromVariables);
}

/** Returns pip's settings, keyed by environment variable. */
function pipSettings(variables: Variables, home: string): Settings {
  const files = [
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    join(home, ".pip/pip.conf"),
    join(configFolder(variables, home), "pip/pip.conf"),
    variables.PIP_CONFIG_FILE ?? "",
  ];
  const fromFiles = files.map((file) => {
    // In Python's INI dialect, a value continues over indented lines, and a colon can replace the equals sign.
    const text = readFileOrEmpty(file)
      .replace(/\r?\n[ \t]+(?![\w-]+\s*=|[#;[\s])/g, " ")
      .replace(/^([\w-]+)\s*:/gm, "$1=");
    const { global, install } = parse(text);
    return pick({ ...global, ...install }, /./, (name) => `PIP_${name.toUpperCase().replaceAll("-", "_")}`);
  });
  return Object.assign({}, ...fromFiles, pick(variables, /^PIP_/));
}

/** Returns registry addresses and certificate paths, keyed by the variable that passes each into a sandbox. */
export function hostSettings(variables: Variables): { addresses: Settings; certificateFiles: Settings } {
  const home = variables.HOME || homedir();
  const npm = npmSettings(variables, home);
  const pip = pipSettings(variables, home);
  const registry = npm.npm_config_registry;
  return {
    addresses: {
      ...(registry && {
        YARN_REGISTRY: registry,
        YARN_NPM_REGISTRY_SERVER: registry,
        COREPACK_NPM_REGISTRY: registry.replace(/\/$/, ""),
      }),
      ...(pip.PIP_INDEX_URL && { UV_DEFAULT_INDEX: pip.PIP_INDEX_URL }),
      ...pick(npm, /^npm_config_(@[\w.-]+:)?registry$/),
      ...pick(pip, /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST)$/),
      // What `go env -w` has stored.
      ...pick(parse(readFileOrEmpty(join(configFolder(variables, home), "go/env"))), /^GOPROXY$/),
      ...pick(variables, ADDRESS_VARIABLES),
    },
    certificateFiles: {
      ...pick(npm, /^npm_config_cafile$/),
      ...pick(pip, /^PIP_CERT$/),
      ...pick(variables, CERTIFICATE_VARIABLES),
    },
  };
}
