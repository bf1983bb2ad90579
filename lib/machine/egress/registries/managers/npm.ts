import { dirname, join } from "node:path";
import { parse } from "ini";
import { isSecretName } from "#platform/record/mask.ts";
import { basicLogin, type Login, loginsInAddresses } from "../logins.ts";
import { addressesIn, type Host, type Manager, pick, readFileOrEmpty, type Settings } from "./manager.ts";

const REGISTRY = /^npm_config_(@[\w.-]+:)?registry$/;
const LOGIN = /^npm_config_(\/\/.+):(_authToken|_auth|_password)$/;

/** Returns npm's settings, keyed by environment variable. Later sources override earlier ones. */
function readSettings({ variables, home }: Host, lookUp: (variable: string) => string): Settings {
  const fromVariables = pick(variables, /^npm_config_/i, (name) => name.replace(/^[^/]+/, (key) => key.toLowerCase()));
  // The server may run on a Node of its own, while the host's npm keeps its settings under another prefix.
  const prefixes = ["/", "/usr", "/usr/local", dirname(dirname(process.execPath))];
  const global = fromVariables.npm_config_globalconfig;
  const files = [
    ...prefixes.map((prefix) => join(prefix, "etc/npmrc")),
    ...(global ? [global] : []),
    fromVariables.npm_config_userconfig ?? join(home, ".npmrc"),
  ];
  const expanded = (text: string): string =>
    text.replace(/\$\{(\w+)\??\}/g, (_, name) => lookUp(name)).replace(/(?<==\s*)~(?=\/)/g, home);
  const fromFiles = files.map((file) =>
    pick(parse(expanded(readFileOrEmpty(file))), /./, (name) => `npm_config_${name}`),
  );
  return Object.assign({}, ...fromFiles, fromVariables);
}

function authorizationFor(settings: Settings, place: string, kind: string, secret: string): string {
  if (kind === "_authToken") return `Bearer ${secret}`;
  if (kind === "_auth") return `Basic ${secret}`;
  return basicLogin(settings[`npm_config_${place}:username`] ?? "", Buffer.from(secret, "base64").toString());
}

/** Reads lines such as `//npm.example.com/path/:_authToken=...`. */
function storedLogins(settings: Settings, registries: string[]): Login[] {
  return Object.entries(settings).flatMap(([name, secret]) => {
    const [, place, kind] = LOGIN.exec(name) ?? [];
    if (!place || !kind || !secret) return [];
    const isPlain = registries.some((url) => url.startsWith(`http://${place.split("/")[2]}/`));
    const address = `${isPlain ? "http" : "https"}:${place}`;
    if (!URL.canParse(address)) return [];
    const authorization = authorizationFor(settings, place, kind, secret);
    const below = registries.filter((url) => url.startsWith(address));
    if (below.length === 0) return { address, authorization };
    // A login for a whole forge must not open the forge's API. Outside the registries, it only fetches tarballs.
    return [...below.map((url) => ({ address: url, authorization })), { address, authorization, suffix: ".tgz" }];
  });
}

export const npm: Manager = (host) => {
  const { variables } = host;
  const shown = readSettings(host, (name) => (isSecretName(name) ? "" : (variables[name] ?? "")));
  const whole = readSettings(host, (name) => variables[name] ?? "");
  const registries = Object.values(pick(whole, REGISTRY)).flatMap(addressesIn);
  const stored = storedLogins(
    whole,
    registries.map((url) => url.replace(/\/?$/, "/")),
  );
  const registry = shown.npm_config_registry;
  return {
    env: {
      ...(registry && {
        pnpm_config_registry: registry,
        YARN_REGISTRY: registry,
        YARN_NPM_REGISTRY_SERVER: registry,
        COREPACK_NPM_REGISTRY: registry.replace(/\/$/, ""),
      }),
      ...pick(shown, REGISTRY),
      ...pick(variables, /^(COREPACK_NPM_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?)$/),
    },
    // A repo often names its scope's registry itself, and the server holds only the token.
    addresses: stored.map(({ address }) => address),
    logins: [...loginsInAddresses(registries), ...stored],
    certificateFiles: pick(shown, /^npm_config_cafile$/),
  };
};
