import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";

export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** Returns the absolute path of one of the system's own programs, because a sandbox's PATH means nothing on the host. */
export function systemProgram(name: string): string {
  return ["/usr/bin", "/bin"].map((folder) => join(folder, name)).find(existsSync) ?? findProgram(name) ?? name;
}
