import { readdirSync, readFileSync } from "node:fs";

/** Whether any process on this machine has these words in its command line. */
export function isRunning(words) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").includes(words);
    } catch {
      return false;
    }
  });
}

/** A long sleep that no other test starts. */
export const uniqueSleep = () => `sleep 600.${Math.floor(Math.random() * 1e9)}`;
