import { spawnSync } from "node:child_process";

const MAX_REMOTES = 20;

function git(...args: string[]): string[] {
  return (spawnSync("git", args, { encoding: "utf8" }).stdout ?? "").split("\n").filter(Boolean);
}

/** Returns the addresses of the current checkout's remotes, `origin` first, and then its own path. */
export function checkoutAddresses(): string[] {
  const remotes = git("config", "--get-regexp", String.raw`^remote\..*\.url$`)
    .sort((a, b) => Number(b.startsWith("remote.origin.")) - Number(a.startsWith("remote.origin.")))
    // An address may hold a token, which is not the server's to see.
    .map((line) => line.slice(line.indexOf(" ") + 1).replace(/^(https?:\/\/)[^/]*@/, "$1"));
  return [...remotes.slice(0, MAX_REMOTES), ...git("rev-parse", "--show-toplevel")];
}
