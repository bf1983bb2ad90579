import { addressesIn, listFiles, type Manager, readFileOrEmpty } from "./manager.ts";

/** The default base is built from the server's own sources, so sandboxes ask the same hosts. */
export const apt: Manager = () => {
  const files = [
    "/etc/apt/sources.list",
    ...listFiles("/etc/apt/sources.list.d", /\.(list|sources)$/),
    // Cloud images name their mirrors in lists of their own.
    ...listFiles("/etc/apt/mirrors", /\.list$/),
    "/etc/apt/apt-mirrors.txt",
  ];
  return { addresses: files.flatMap((file) => addressesIn(readFileOrEmpty(file).replace(/#.*/g, ""))) };
};
