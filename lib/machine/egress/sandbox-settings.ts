import { hash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Services } from "#core/services.ts";
import { PROXY_PORT } from "#machine/sandbox/exec/protocol.ts";
import { sandboxAuthority } from "./authority.ts";
import { isLoopback, parseEntry } from "./hosts.ts";
import { registrySettings } from "./registries.ts";
import { hostBundle, SYSTEM_BUNDLE } from "./trust.ts";

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,sandbox";
const CERTIFICATES = "/opt/certificates";

const PROXY_VARIABLES = {
  HTTP_PROXY: PROXY,
  HTTPS_PROXY: PROXY,
  NO_PROXY: OWN_LOOPBACK,
  http_proxy: PROXY,
  https_proxy: PROXY,
  no_proxy: OWN_LOOPBACK,
  YARN_HTTP_PROXY: PROXY,
  YARN_HTTPS_PROXY: PROXY,
  NODE_USE_ENV_PROXY: "1",
  // These update checks would contact a host that is not allowed, on every install.
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  // An audit is a POST, which the proxy would refuse on every install.
  npm_config_audit: "false",
};

/** Each of these variables replaces a program's list of authorities, so it must point to a complete bundle. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
];

function storeCertificates(folder: string, pem: string): string {
  const name = `${hash("sha256", pem).slice(0, 16)}.pem`;
  if (!existsSync(join(folder, name))) {
    writeFileSync(join(folder, "new"), pem);
    renameSync(join(folder, "new"), join(folder, name));
  }
  return name;
}

/** Returns the variables, mounts and host ports that a sandbox needs to use the egress proxy. */
export async function egressSettings({ config, env }: Services): Promise<{
  env: Record<string, string>;
  readOnly: Record<string, string>;
  hostPorts: string[];
}> {
  const { variables, egress } = config.current;
  const registries = registrySettings(variables);
  const folder = join(env.home, "certificates");
  mkdirSync(folder, { recursive: true });
  const { cert } = await sandboxAuthority(env);
  const bundle = storeCertificates(folder, hostBundle(variables) + cert);
  const addedToNode = storeCertificates(folder, (registries.certificates.NODE_EXTRA_CA_CERTS ?? "") + cert);
  const bundleVariables = [...BUNDLE_VARIABLES, ...Object.keys(registries.certificates)];
  return {
    env: {
      ...PROXY_VARIABLES,
      ...registries.env,
      ...Object.fromEntries(bundleVariables.map((variable) => [variable, `${CERTIFICATES}/${bundle}`])),
      NODE_EXTRA_CA_CERTS: `${CERTIFICATES}/${addedToNode}`,
      SWITCHBOARD_CA_FILE: `${CERTIFICATES}/${storeCertificates(folder, cert)}`,
    },
    // Programs such as apt and wget read no variable, only the system's bundle.
    readOnly: { [CERTIFICATES]: folder, ...(SYSTEM_BUNDLE && { [SYSTEM_BUNDLE]: join(folder, bundle) }) },
    hostPorts: [...egress.allow, ...registries.hosts].filter((entry) => {
      const { name, port } = parseEntry(entry);
      return port && isLoopback(name);
    }),
  };
}
