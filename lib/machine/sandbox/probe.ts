import { once } from "node:events";
import { text } from "node:stream/consumers";
import { findProgram, spawnConfined, systemMounts } from "./bubblewrap.ts";

export const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"] as const;

export async function probeSandbox(): Promise<string | undefined> {
  if (process.platform !== "linux")
    return "The sandbox needs Linux. Run Switchboard on a Linux machine or in a Linux virtual machine.";
  const bwrap = findProgram("bwrap");
  if (!bwrap) return "The sandbox needs bubblewrap. Install it, so that `bwrap` is on PATH.";
  const child = spawnConfined({
    mounts: systemMounts(SYSTEM_FOLDERS),
    cwd: "/",
    env: {},
    command: ["/bin/sh", "-c", ":"],
  });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  if (code === 0) return undefined;
  if (stderr.includes("Unknown option"))
    return `The sandbox needs bubblewrap 0.8 or later, and ${bwrap} is older. Install a newer one, or micromamba, which set-up then gets it with.`;
  return [
    `The sandbox cannot start: ${stderr.trim()}.`,
    `On Ubuntu 24.04 and later, add an AppArmor profile that allows \`userns\` for ${bwrap}.`,
    "In a container, allow it to create namespaces.",
  ].join(" ");
}
