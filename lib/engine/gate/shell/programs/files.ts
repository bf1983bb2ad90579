import { posix } from "node:path";
import { UNKNOWN } from "../expansion.ts";
import { MAX_COMMAND_BYTES } from "../findings.ts";
import type { Arguments } from "../options.ts";
import {
  currentFolder,
  fileListing,
  operands,
  operandsOrCurrentFolder,
  optionPaths,
  type Program,
  type Programs,
} from "./program.ts";

/** Returns a filter's output. A filtered file listing is still a listing, but any other filtered text is unknown. */
const filtered = (stdin: string): string | undefined => (stdin.endsWith(`/${UNKNOWN}\n`) ? stdin : undefined);

function destination(args: Arguments): string[] {
  if (args.has("-t --target-directory")) return args.values("-t --target-directory");
  return args.operands.length > 1 ? args.operands.slice(-1) : [];
}

const sources = (args: Arguments): string[] =>
  args.has("-t --target-directory") ? args.operands : args.operands.slice(0, -1);

/** Returns the files that a copy creates. If the destination is clearly a folder, they keep their names inside it. */
function copies(args: Arguments): string[] {
  const [target] = destination(args);
  if (target === undefined) return [];
  const isFolder = args.has("-t --target-directory") || args.operands.length > 2 || /(^|\/)\.{0,2}$/.test(target);
  return isFolder ? sources(args).map((path) => `${target}/${posix.basename(path)}`) : [target];
}

/** Returns the operands after the script or pattern, which is the first operand unless an option supplies it. */
const afterScript =
  (options: string) =>
  (args: Arguments): string[] =>
    args.operands.slice(args.has(options) ? 0 : 1);

function printf({ operands: [format = "", ...values] }: Arguments): string | undefined {
  const text = format.replaceAll("\\n", "\n");
  if (!text.includes("%")) return text;
  if (text.length * values.length > MAX_COMMAND_BYTES) return undefined;
  return /^[^%]*%s[^%]*$/.test(text) ? values.map((value) => text.replace("%s", () => value)).join("") : undefined;
}

function tarWrites(args: Arguments): string[] {
  // The old form has no dash: `tar xzf a.tgz`.
  const [letters = "", archive = "-"] = args.words[0]?.startsWith("-") ? [] : args.operands;
  if (args.has("-O --to-stdout") || letters.includes("O")) return [];
  if (args.has("-x --extract") || letters.includes("x"))
    return args.has("-C --directory") ? args.values("-C --directory") : ["."];
  if (!args.has("-c --create -r -u") && !/[cru]/.test(letters)) return [];
  return [...args.values("-f --file"), letters.includes("f") ? archive : "-"].filter((path) => path !== "-");
}

function tarReads(args: Arguments): string[] {
  const [letters = ""] = args.words[0]?.startsWith("-") ? [] : args.operands;
  if (!args.has("-c --create -r -u") && !/[cru]/.test(letters)) return [];
  const [folder = "."] = args.values("-C --directory");
  const members = args.operands.slice(letters ? (letters.includes("f") ? 2 : 1) : 0);
  return members.map((path) => (path.startsWith("/") ? path : `${folder}/${path}`));
}

/** Returns the files whose lines a search prints. `silent` lists more options that stop it from printing lines. */
const searched =
  (silent: string) =>
  (args: Arguments): string[] => {
    if (args.has(`-q --quiet -l --files-with-matches --files-without-match -c --count ${silent}`)) return [];
    const paths = afterScript("-e --regexp -f --file")(args);
    const names = args.values("--include -g --glob").filter((glob) => !glob.startsWith("!"));
    return [...paths, ...names.map((name) => `${paths[0] ?? "."}/${UNKNOWN}/${name}`)];
  };

const filter: Program["prints"] = (args, stdin) => (args.operands.length > 0 ? undefined : filtered(stdin));

const ddFiles =
  (key: string) =>
  (args: Arguments): string[] =>
    args.operands.filter((word) => word.startsWith(key)).map((word) => word.slice(key.length));

// Empty operands are dropped because, in BSD's `-i ''`, the empty word is a suffix and not the script.
const sedFiles = (args: Arguments): string[] =>
  args.operands.filter(Boolean).slice(args.has("-e --expression -f --file") ? 0 : 1);

const awkFiles = (args: Arguments): string[] => afterScript("-f")(args).filter((word) => !/^\w+=/.test(word));

/** Describes a program that prints its input files, unless it is told to edit them in place. */
const editor = (inPlace: (args: Arguments) => boolean, files: (args: Arguments) => string[]): Program => ({
  writes: (args) => (inPlace(args) ? files(args) : []),
  reads: (args) => (inPlace(args) ? [] : files(args)),
});

const link: Program = { valued: "-t --target-directory -S --suffix", writes: destination, edits: copies };
const copy: Program = { ...link, reads: sources };
const search: Program = {
  valued: `-e --regexp -f --file -m --max-count -A --after-context -B --before-context -C --context -g --glob -t --type --type-not --include --exclude --exclude-dir`,
  reads: searched("-L --silent"),
  searchesFolders: (args) =>
    args.has("-r -R --recursive --dereference-recursive") ? { namesFiles: !args.has("-h --no-filename") } : undefined,
  prints(args, stdin) {
    if (args.has("--files")) return fileListing(args.operands);
    const paths = afterScript("-e --regexp -f --file")(args);
    if (args.has("-l --files-with-matches")) return fileListing(paths);
    return paths.length === 0 && !args.has("-o -c") ? filtered(stdin) : undefined;
  },
};

/** Programs that write files, or whose output another command may act on. */
export const FILES: Programs = {
  "rm rmdir unlink shred rimraf": { valued: "-n -s", writes: operands },
  "touch truncate": { valued: "-d --date -r --reference -t -s --size", writes: operands },
  "mkdir mkfifo": { valued: "-m --mode", writes: operands },
  tee: { writes: operands, prints: (_args, stdin) => stdin },
  mktemp: {
    valued: "-p --suffix",
    prints: (args) => (args.has("-p") || (args.operands.length > 0 && !args.has("-t")) ? undefined : `/tmp/${UNKNOWN}`),
  },
  sponge: { writes: operands },
  cp: copy,
  mv: {
    ...copy,
    writes: (args) => [...args.operands, ...destination(args)],
    edits: (args) => [...sources(args), ...copies(args)],
  },
  ln: { ...link, writes: (args) => (args.operands.length === 1 && !args.has("-t") ? ["."] : destination(args)) },
  install: {
    valued: `${copy.valued} -m --mode -o -g`,
    writes: (args) => (args.has("-d") ? args.operands : destination(args)),
    edits: (args) => (args.has("-d") ? args.operands : copies(args)),
    reads: (args) => (args.has("-d") ? [] : sources(args)),
  },
  rsync: {
    reads: (args) => args.operands.slice(0, -1),
    valued: "-e --exclude --include -f --filter",
    unless: "-n --dry-run",
    writes: ({ operands }) =>
      operands
        .slice(1)
        .slice(-1)
        .filter((path) => !path.includes(":")),
  },
  // A mode such as `-x` is parsed as an option, so it is not among the operands.
  "chmod chown chgrp": { writes: (args) => args.operands.slice(args.has("-x -w -r --reference") ? 0 : 1) },
  dd: { writes: ddFiles("of="), reads: ddFiles("if=") },
  sed: {
    valued: "-e --expression -f --file -l",
    glued: "-i",
    ...editor((args) => args.has("-i --in-place"), sedFiles),
  },
  yq: {
    valued: "-o -p -I",
    ...editor(
      (args) => args.has("-i --inplace --in-place"),
      // The expression comes first, after `eval` if that is given.
      ({ operands }) => operands.slice(/^(e|ea|eval|eval-all)$/.test(operands[0] ?? "") ? 2 : 1),
    ),
  },
  sd: { valued: "-f -n", unless: "-p --preview", writes: (args) => args.operands.slice(2) },
  rename: { unless: "-n --no-act --nono", writes: (args) => args.operands.slice(-1) },
  "dos2unix unix2dos": { unless: "-i --info -O -n", writes: operands },
  apply_patch: { writes: currentFolder },
  "perl ruby": {
    valued: "-e -E",
    glued: "-i -I -M -m -r -F",
    inOrder: true,
    when: "-i -n -p",
    ...editor((args) => args.has("-i"), afterScript("-e -E")),
  },
  "awk gawk mawk": {
    valued: "-i -f -v -F",
    ...editor((args) => args.values("-i").includes("inplace"), awkFiles),
  },
  patch: {
    valued: "-p -i --input -d --directory -o --output",
    unless: "--dry-run",
    chdir: "-d --directory",
    writes: (args) =>
      args.has("-o --output") ? optionPaths("-o --output")(args) : operandsOrCurrentFolder(args).slice(0, 1),
  },
  tar: { valued: "-f --file -C --directory --exclude", writes: tarWrites, reads: tarReads },
  unzip: {
    valued: "-d -x",
    unless: "-l -p -t -v -Z -c",
    writes: (args) => (args.has("-d") ? args.values("-d") : currentFolder()),
  },
  zip: {
    writes: (args) => args.operands.slice(0, 1).filter((path) => path !== "-"),
    // What follows `-x` is left out of the archive.
    reads: ({ words, operands }) =>
      operands.slice(1).filter((path) => !words.slice(0, words.indexOf(path)).includes("-x")),
  },
  "gzip gunzip bzip2 bunzip2 xz unxz": {
    unless: "-l --list -t --test",
    ...editor(
      (args) => !args.has("-c --stdout"),
      (args) => args.operands.filter((path) => path !== "-"),
    ),
  },
  wget: {
    valued: "-O --output-document -P --directory-prefix",
    unless: "--spider --version",
    chdir: "-P --directory-prefix",
    writes: (args) => (args.has("-O --output-document") ? optionPaths("-O --output-document")(args) : currentFolder()),
  },
  sort: {
    valued: "-o --output -k -t",
    writes: optionPaths("-o --output"),
    reads: operands,
    prints: (_args, stdin) => filtered(stdin),
  },

  echo: {
    inOrder: true,
    prints: (args) => `${args.operands.join(" ").replaceAll("\\n", args.has("-e") ? "\n" : "\\n")}\n`,
  },
  printf: { inOrder: true, unless: "-v", prints: printf },
  cat: { reads: operands, prints: (args, stdin) => (args.operands.every((path) => path === "-") ? stdin : undefined) },
  // `ls` prints full paths for a glob, but only bare names for a folder.
  ls: { prints: ({ operands }) => (operands.every((path) => path.includes("*")) ? fileListing(operands) : undefined) },
  "grep egrep fgrep zgrep": search,
  rg: {
    ...search,
    valued: `${search.valued} -T -r --replace`,
    reads: searched("--files"),
    searchesFolders: (args) => ({ namesFiles: !args.has("-I --no-filename --heading -p --pretty") }),
  },
  uniq: {
    valued: "-f -s -w",
    reads: (args) => args.operands.slice(0, 1),
    prints: filter,
  },
  "head tail": {
    valued: "-n --lines -c --bytes",
    reads: operands,
    prints: filter,
  },
};
