import { hash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Services } from "#core/services.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { PROXY_PORT } from "#machine/sandbox/exec/protocol.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { sandboxAuthority } from "./authority.ts";
import { isLoopback, parseEntry } from "./hosts.ts";
import { javaTrustStore } from "./registries/java-store.ts";
import { registrySettings } from "./registries/settings.ts";
import { type Toolchains, trustToolchains } from "./registries/toolchain-probes.ts";
import { hostBundle, SYSTEM_BUNDLE } from "./trust.ts";

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,sandbox";
const CERTIFICATES = "/opt/certificates";

/** Where a writable root's system may keep its bundle: on Debian's family and Alpine, or on Fedora's. */
const BUNDLE_PATHS = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"];

const PROXY_VARIABLES = {
  HTTP_PROXY: PROXY,
  HTTPS_PROXY: PROXY,
  NO_PROXY: OWN_LOOPBACK,
  http_proxy: PROXY,
  https_proxy: PROXY,
  no_proxy: OWN_LOOPBACK,
  YARN_HTTP_PROXY: PROXY,
  YARN_HTTPS_PROXY: PROXY,
  COREPACK_ENABLE_DOWNLOAD_PROMPT: "0",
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
  "CONDA_SSL_VERIFY",
  "MAMBA_SSL_VERIFY",
  "BUNDLE_SSL_CA_CERT",
];

/** Java reads no proxy variable and no PEM file. JAVA_TOOL_OPTIONS would add a line to the output of every test. */
function javaVariables(trustStore: string): Record<string, string> {
  const options = [
    ...["http", "https"].flatMap((scheme) => [`${scheme}.proxyHost=127.0.0.1`, `${scheme}.proxyPort=${PROXY_PORT}`]),
    `javax.net.ssl.trustStore=${trustStore}`,
    "aether.connector.http.useSystemProperties=true",
    "aether.transport.apache.useSystemProperties=true",
  ];
  const text = options.map((option) => `-D${option}`).join(" ");
  return { MAVEN_OPTS: text, GRADLE_OPTS: text, SBT_OPTS: text };
}

function storeCertificates(folder: string, pem: string, format: "pem" | "jks" = "pem"): string {
  const name = `${hash("sha256", pem).slice(0, 16)}.${format}`;
  if (!existsSync(join(folder, name))) {
    writeFileSync(join(folder, "new"), format === "jks" ? javaTrustStore(pem) : pem);
    renameSync(join(folder, "new"), join(folder, name));
  }
  return name;
}

export interface EgressSettings {
  env: Record<string, string>;
  readOnly: Record<string, string>;
  /** Files to write, by their path in the home folder. */
  homeFiles: Record<string, string>;
  hostPorts: string[];
}

/** Returns what a sandbox with these toolchains needs to use the egress proxy. */
export async function egressSettings(services: Services, toolchains: Toolchains): Promise<EgressSettings> {
  const { config, env } = services;
  await trustToolchains(services, toolchains);
  const registries = registrySettings(config.current);
  const folder = join(env.home, "certificates");
  mkdirSync(folder, { recursive: true });
  const { cert } = await sandboxAuthority(env);
  const trusted = hostBundle(config.current) + cert;
  const bundle = storeCertificates(folder, trusted);
  const addedToNode = storeCertificates(folder, (registries.certificates.NODE_EXTRA_CA_CERTS ?? "") + cert);
  // It is one static program, and the only way to conda-forge that needs no installer from elsewhere.
  const micromamba = findProgram("micromamba");
  const bundleVariables = [...BUNDLE_VARIABLES, ...Object.keys(registries.certificates)];
  const bundlePaths = systemOf({ config }).writable ? BUNDLE_PATHS : [SYSTEM_BUNDLE ?? []].flat();
  return {
    env: {
      ...PROXY_VARIABLES,
      ...registries.env,
      ...Object.fromEntries(bundleVariables.map((variable) => [variable, `${CERTIFICATES}/${bundle}`])),
      ...javaVariables(`${CERTIFICATES}/${storeCertificates(folder, trusted, "jks")}`),
      NODE_EXTRA_CA_CERTS: `${CERTIFICATES}/${addedToNode}`,
      SWITCHBOARD_CA_FILE: `${CERTIFICATES}/${storeCertificates(folder, cert)}`,
    },
    // Programs such as apt and wget read no variable, only the system's bundle.
    readOnly: {
      [CERTIFICATES]: folder,
      ...(micromamba && { "/opt/bin/micromamba": micromamba }),
      ...Object.fromEntries(bundlePaths.map((path) => [path, join(folder, bundle)])),
      // update-ca-certificates rebuilds the bundle from this folder.
      "/usr/local/share/ca-certificates/switchboard.crt": join(folder, storeCertificates(folder, cert)),
    },
    homeFiles: registries.homeFiles,
    hostPorts: [...config.current.egress.allow, ...registries.hosts].filter((entry) => {
      const { name, port } = parseEntry(entry);
      return port && isLoopback(name);
    }),
  };
}
