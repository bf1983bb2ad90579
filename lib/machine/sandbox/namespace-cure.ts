// Says how to let this machine create user namespaces.
import { existsSync, readFileSync } from "node:fs";
import { findProgram } from "./programs.ts";

/** The kernel settings with which distributions block user namespaces. The first is Ubuntu's, from 24.04. */
const SETTINGS = [
  { name: "kernel.apparmor_restrict_unprivileged_userns", blocks: "1", allows: "0" },
  { name: "kernel.unprivileged_userns_clone", blocks: "0", allows: "1" },
  { name: "user.max_user_namespaces", blocks: "0", allows: "15000" },
];

const SETTINGS_FILE = "/etc/sysctl.d/60-switchboard.conf";

interface Machine {
  setting(name: string): string | undefined;
  isContainer: boolean;
  /** Whether apt should install newuidmap, which a writable root needs next. */
  lacksUidmap: boolean;
}

function thisMachine(): Machine {
  return {
    setting(name) {
      const file = `/proc/sys/${name.replaceAll(".", "/")}`;
      return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
    },
    // A read-only Podman container has only the variable.
    isContainer: ["/.dockerenv", "/run/.containerenv"].some(existsSync) || Boolean(process.env.container),
    lacksUidmap: Boolean(findProgram("apt-get")) && !findProgram("newuidmap"),
  };
}

export function namespaceCure({ setting, isContainer, lacksUidmap }: Machine = thisMachine()): string {
  const blocking = SETTINGS.filter(({ name, blocks }) => setting(name) === blocks);
  if (blocking.length === 0)
    return isContainer
      ? "Give the container the capabilities and security options that Switchboard's compose.yaml lists."
      : "Allow the server to create user namespaces. Look for an AppArmor or SELinux policy, or a systemd setting, that refuses them.";
  const commands = [
    ...blocking.map(({ name, allows }) => `echo ${name}=${allows} >> ${SETTINGS_FILE}`),
    `sysctl -p ${SETTINGS_FILE}`,
    ...(lacksUidmap && !isContainer ? ["apt-get update", "apt-get install -y uidmap"] : []),
  ];
  const where = isContainer ? " on the container's host" : "";
  return `The kernel is set to block user namespaces. To allow them for the whole machine, run this${where}, and start Switchboard again:\nsudo sh -c '${commands.join(" && ")}'`;
}
