// The host's own programs, mounted read-only. The server's scripts always use them, and so do runs with no writable root.
import { existsSync, globSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Env } from "#core/env.ts";
import { SYSTEM_FOLDERS, systemMounts, tmpfs } from "./bubblewrap.ts";

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
export const TMP_BYTES: number = 1024 ** 3;

/** What any program needs in order to start. */
const LOADER_FILES = ["/etc/alternatives", "/etc/ld.so.cache"];

/**
 * What languages and build tools keep outside /usr. Only these are mounted, because other files in /etc and /var may
 * hold credentials, as pip.conf and Maven's settings.xml do.
 */
const PROGRAM_FILES = [
  "/etc/{os-release,lsb-release,debian_version,localtime,timezone,locale.alias,shells,terminfo,inputrc}",
  "/etc/{ld.so.conf,ld.so.conf.d,nsswitch.conf,host.conf,gai.conf,protocols,services,mime.types,magic}",
  "/etc/{ssl/certs,ssl/openssl.cnf,pki/tls/certs,pki/tls/openssl.cnf,pki/ca-trust,crypto-policies}",
  "/etc/{fonts,xml,groff,texmf,ghostscript,ImageMagick-*,chromium.d,perl,python3*,R/{Makeconf,Renviron,ldpaths}}",
  "/etc/php/*/{cli,mods-available}",
  "/etc/java-*/{security,*.properties,*.cfg}",
  "/etc/maven/{m2.conf,logging}",
  "/var/lib/{dpkg/status,gems,ghc,ghostscript,texmf}",
  "/var/cache/fontconfig",
];

/** Hides the private folders under /usr: settings, and this deployment if it is installed there. */
function coverPrivateFolders({ home, root, configFile }: Env): string[] {
  const folders = ["/usr/etc", "/usr/local/etc", home, root, dirname(configFile)]
    .filter(existsSync)
    .map((path) => realpathSync(path));
  return [...new Set(folders)].filter((path) => path.startsWith("/usr/")).flatMap((path) => ["--tmpfs", path]);
}

/** Returns the mounts that a shell script needs: the system's programs and a /tmp. */
export function shellMounts(env: Env): string[] {
  return [
    ...systemMounts([...SYSTEM_FOLDERS, ...LOADER_FILES]),
    ...coverPrivateFolders(env),
    ...tmpfs("/tmp", TMP_BYTES),
  ];
}

let programFiles: string[] | undefined;

/** Returns the mounts that an agent needs to build and test with the host's programs. */
export function hostSystemMounts(env: Env): string[] {
  programFiles ??= globSync(PROGRAM_FILES);
  return [...shellMounts(env), ...systemMounts(programFiles), "--dir", "/var", ...tmpfs("/var/tmp", TMP_BYTES)];
}
