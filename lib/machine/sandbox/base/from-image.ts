// Builds the default base from Debian's image, on a host whose own apt sources cannot be used.
import { existsSync } from "node:fs";
import { EnvHttpProxyAgent, fetch } from "undici";
import { parseReference } from "../images/reference.ts";
import { Registry } from "../images/registry.ts";
import { unpackImage } from "../images/unpack.ts";
import { systemRoot } from "../root/systems.ts";
import { runBuildStep } from "./customize.ts";
import { BASE_PACKAGES, FINISH, type Progress } from "./from-apt.ts";

const DEFAULT_IMAGE = "debian:bookworm-slim";
const RESOLVER = "/etc/resolv.conf";

export async function buildFromImage(folder: string, progress: Progress, image: string = DEFAULT_IMAGE): Promise<void> {
  const dispatcher = new EnvHttpProxyAgent();
  const registry = new Registry(parseReference(image), (url, headers) =>
    fetch(url, { headers, dispatcher, redirect: "manual" }),
  );
  progress(`Downloading ${image}`);
  await unpackImage(registry, await registry.readManifest(), folder, (percent) =>
    progress(`Downloading ${image}`, percent),
  );
  progress("Installing packages");
  const proxies = ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => {
    const value = process.env[name] ?? process.env[name.toUpperCase()];
    return value ? [[name, value]] : [];
  });
  await runBuildStep({
    root: systemRoot(folder),
    network: true,
    mounts: existsSync(RESOLVER) ? ["--ro-bind", RESOLVER, "/tmp/resolv.conf"] : [],
    env: Object.fromEntries(proxies),
    script: `
rm -f ${RESOLVER} /etc/apt/apt.conf.d/docker-clean
ln -s /tmp/resolv.conf ${RESOLVER}
apt-get update
apt-get install ${BASE_PACKAGES.join(" ")}
rm ${RESOLVER}
${FINISH}`,
  });
}
