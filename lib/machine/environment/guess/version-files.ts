import { posix } from "node:path";
import type { WantedTool } from "./guess.ts";
import { keysAt, type RepoFiles, textAt, valueAt } from "./repo-files.ts";

const ONE_VERSION = {
  ".nvmrc": "node",
  ".node-version": "node",
  ".python-version": "python",
  ".go-version": "go",
  ".ruby-version": "ruby",
  ".java-version": "java",
};

const MISE_FILES = ["mise.toml", ".mise.toml", ".config/mise.toml", ".mise/config.toml", ".config/mise/config.toml"];

function linesOf(text = ""): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(/#.*/, "").trim())
    .filter(Boolean);
}

/** mise takes a version, a list whose first version is the default, or a table with options. */
function miseVersion(value: unknown): string | undefined {
  const first: unknown = Array.isArray(value) ? value[0] : value;
  const version = valueAt(first, "version") ?? first;
  // TOML reads an unquoted 3.10 as the number 3.1.
  return typeof version === "string" || Number.isInteger(version) ? String(version) : undefined;
}

function rustChannel(files: RepoFiles, folder: string, name: string): string | undefined {
  const lines = linesOf(files.text(folder, name));
  return lines.some((line) => line.includes("=")) ? textAt(files.toml(folder, name), "toolchain", "channel") : lines[0];
}

/** Returns the versions that a folder's version files pin. If several name a tool, the first one counts. */
export function readVersionFiles(files: RepoFiles, folder: string): WantedTool[] {
  const wanted = (file: string, name = "", version?: string): WantedTool[] =>
    version ? [{ name, version, source: posix.join(folder, file) }] : [];
  const pairsIn = (file: string): WantedTool[] =>
    linesOf(files.text(folder, file)).flatMap((line) => wanted(file, ...line.split(/[\s=]+/, 2)));
  return [
    ...MISE_FILES.flatMap((file) => {
      const tools = valueAt(files.toml(folder, file), "tools");
      const skipped = keysAt(tools)
        .filter((name) => !miseVersion(valueAt(tools, name)))
        .join(", ")
        .slice(0, 200);
      if (skipped)
        files.problems.add(
          `These tools in ${posix.join(folder, file)} have no version in quotes, so they were skipped: ${skipped}.`,
        );
      return keysAt(tools).flatMap((name) => wanted(file, name, miseVersion(valueAt(tools, name))));
    }),
    ...pairsIn(".tool-versions"),
    ...Object.entries(ONE_VERSION).flatMap(([file, name]) => wanted(file, name, linesOf(files.text(folder, file))[0])),
    ...["rust-toolchain", "rust-toolchain.toml"].flatMap((file) =>
      wanted(file, "rust", rustChannel(files, folder, file)),
    ),
    ...pairsIn(".sdkmanrc"),
  ];
}
