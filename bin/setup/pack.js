// Makes packed/, which is what the package ships: the build, and those files of node_modules that it loads. They come
// from the lockfile's versions, so an installation resolves no version ranges and runs the code that was tested.
import { cpSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { nodeFileTrace } from "@vercel/nft";

const PACKED = "packed";

/** Code that is loaded by a computed name, so that tracing must start from it. */
const ENTRIES = ["dist/*.js", "node_modules/@earendil-works/pi-ai/dist/providers/*.models.js"];

/** Files that are shipped without tracing. */
const WHOLE = [
  "dist/**",
  "prisma/migrations/**",
  ".next/{BUILD_ID,*.json,*.js,server/**,static/**}",
  // Sandboxes mount this package.
  "node_modules/playwright-core/**",
  // pi reads its themes and pictures from paths that it computes.
  "node_modules/@earendil-works/pi-coding-agent/dist/modes/interactive/{theme,assets}/**",
  "node_modules/@earendil-works/pi-tui/native/**/*.node",
  "node_modules/@electric-sql/pglite/dist/*.{wasm,data}",
];

const NOT_NEEDED_TO_RUN = /\.(map|d\.[cm]?ts|nft\.json)$|\/\.stamp$/;

/** @type {(path: string) => ReturnType<typeof JSON.parse>} */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Returns the folder of the package that holds the file, or an empty string. @type {(file: string) => string} */
const packageOf = (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? "";

const manifest = readJson("package.json");
const locked = readJson("package-lock.json").packages;

/** npm installs the programs for the user's own platform, from optionalDependencies. @type {(file: string) => boolean} */
const isForOnePlatform = (file) => Boolean(locked[packageOf(file)]?.os);

/** Tracing does not follow `createRequire(…)("name")`, with which the server loads some packages on first use. */
function lazilyRequired() {
  const calls = globSync("lib/**/*.ts", { exclude: ["**/*.test.ts"] }).flatMap((file) => [
    ...readFileSync(file, "utf8").matchAll(/createRequire\(import\.meta\.url\)\("([^"]+)"\)/g),
  ]);
  const require = createRequire(import.meta.url);
  return calls.map(([, name = ""]) => relative(".", require.resolve(name)));
}

/** Next traces its server and each page during its own build. */
function tracedByNext() {
  return globSync(".next/{next-server.js.nft.json,server/**/*.nft.json}").flatMap((list) =>
    /** @type {string[]} */ (readJson(list).files).map((file) => join(list, "..", file)),
  );
}

async function tracedFromServer() {
  const { fileList } = await nodeFileTrace([...globSync(ENTRIES), ...lazilyRequired()], {
    ignore: isForOnePlatform,
    analysis: { emitGlobs: false },
  });
  return [...fileList];
}

const traced = [...tracedByNext(), ...(await tracedFromServer())].filter(packageOf);
const files = [...traced, ...globSync(WHOLE)].filter((file) => !isForOnePlatform(file));
const notices = [...new Set(files.map(packageOf))]
  .filter(Boolean)
  .flatMap((folder) => globSync(`${folder}/{package.json,LICEN[CS]E*,licen[cs]e*,NOTICE*}`));

rmSync(PACKED, { recursive: true, force: true });
for (const file of new Set([...files, ...notices]))
  if (!NOT_NEEDED_TO_RUN.test(file) && statSync(file).isFile()) cpSync(file, join(PACKED, file));
const { name, version, type } = manifest;
writeFileSync(join(PACKED, "package.json"), JSON.stringify({ name, version, type }));
