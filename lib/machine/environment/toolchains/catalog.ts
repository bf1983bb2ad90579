import { shellQuote } from "#core/shell-quote.ts";
import { HOME } from "#machine/sandbox/layout.ts";
import type { SetupStep } from "../guess/guess.ts";

/** The folder in a sandbox under which each tool from conda-forge is mounted, by its name. */
export const TOOLCHAINS = "/opt/toolchains";
/** The folder in a sandbox into which setup installs package managers. */
const MANAGERS = `${HOME}/.tools`;
/** It is outside the checkout, because a branch could otherwise commit programs that come first on PATH. */
const VIRTUAL_ENV = `${HOME}/.venv`;

/** A tool whose version has been understood. */
export interface Tool {
  name: string;
  /** An npm range. */
  range: string;
  prefer?: string;
  source: string;
}

interface CondaRecipe {
  /** The package whose version counts. By default it has the tool's name. */
  package?: string;
  /** Other packages whose programs go on PATH, if they are installed with it. */
  companions?: string[];
  /** Leaves out its dependencies, which would bring a second JDK. */
  alone?: boolean;
  /** Variables that point into its folder. */
  variables?: Record<string, string>;
}

const CONDA_RECIPES: Record<string, CondaRecipe> = {
  node: { package: "nodejs", variables: { npm_package_config_node_gyp_nodedir: `${TOOLCHAINS}/node` } },
  python: { companions: ["pip"] },
  // The other build brings a C compiler of its own, which cannot see the system's libraries.
  go: {
    package: "go-nocgo",
    companions: ["go"],
    variables: { CC: "gcc", CXX: "g++", CGO_ENABLED: "1", GOTOOLCHAIN: "auto" },
  },
  ruby: { variables: { GEM_HOME: `${HOME}/.gem` } },
  java: { package: "openjdk", variables: { JAVA_HOME: `${TOOLCHAINS}/java/lib/jvm` } },
  maven: { alone: true },
  gradle: { alone: true },
};

const ALIASES = new Map([
  ["nodejs", "node"],
  ["golang", "go"],
  ["openjdk", "java"],
  ["mvn", "maven"],
]);

/** conda-forge has few versions of these, so setup installs them from their own language's registry. */
const FROM_NPM = ["npm", "pnpm", "yarn", "bun"];
const FROM_PYPI = ["uv", "poetry", "pdm", "pipenv"];

/** The folders into which each language installs programs. */
const PROGRAM_FOLDERS = new Map([
  ["python", `${VIRTUAL_ENV}/bin`],
  ["go", `${HOME}/go/bin`],
  ["rust", `${HOME}/.cargo/bin`],
  ["ruby", `${HOME}/.gem/bin`],
]);

/** Returns the mounts whose package managers may name a registry. A repo can ask for any other package. */
export function languageMounts(mounts: Record<string, string>): Record<string, string> {
  const languages = [...Object.keys(CONDA_RECIPES), "rust"].map((name) => `${TOOLCHAINS}/${name}`);
  return Object.fromEntries(Object.entries(mounts).filter(([inside]) => languages.includes(inside)));
}

export const canonicalName = (name: string): string => ALIASES.get(name) ?? name;

export const isPackageManager = ({ name }: Tool): boolean => [...FROM_NPM, ...FROM_PYPI].includes(name);

export function recipeFor(name: string): CondaRecipe & { package: string } {
  return { package: name, ...(Object.hasOwn(CONDA_RECIPES, name) && CONDA_RECIPES[name]) };
}

export const describeTool = ({ name, range }: Tool): string => (range === "*" ? name : `${name} ${range}`);

function installFromNpm({ name, range }: Tool): string {
  // Yarn 2 and later are published under another name.
  const published = name === "yarn" && /^\D*[2-9]/.test(range) ? "@yarnpkg/cli-dist" : name;
  const install = `npm install --global --no-fund --prefix ${MANAGERS} ${shellQuote(`${published}@${range}`)}`;
  // pnpm would put its store in the checkout, because the home folder is another mount.
  return name === "pnpm" ? `${install}\ncd; pnpm config set --global store-dir ${HOME}/.pnpm-store` : install;
}

function installFromPypi({ name, range }: Tool): string {
  const folder = `${MANAGERS}/${name}`;
  const requirement = /^\d+(\.\d+)*$/.test(range) ? `${name}==${range}.*` : name;
  return [
    `python3 -m venv --without-pip ${folder}`,
    `python3 -m pip --python ${folder}/bin/python install --quiet --no-compile ${shellQuote(requirement)}`,
    `mkdir -p ${MANAGERS}/bin`,
    `ln -sf ${folder}/bin/${name}* ${MANAGERS}/bin/`,
  ].join("\n");
}

/** Returns the steps that install the package managers, and create Python's virtual environment. */
export function toolSteps(tools: readonly Tool[]): SetupStep[] {
  const venv = { label: "Creating the Python environment", command: `python3 -m venv ${VIRTUAL_ENV}` };
  return [
    ...(tools.some(({ name }) => name === "python") ? [venv] : []),
    ...tools.filter(isPackageManager).map((tool) => ({
      label: `Installing ${describeTool(tool)}`,
      command: FROM_NPM.includes(tool.name) ? installFromNpm(tool) : installFromPypi(tool),
    })),
  ];
}

/** Returns the folders of the programs that setup and the agent install with these tools. */
export function programFolders(tools: readonly Tool[]): string[] {
  return [
    ...tools.flatMap(({ name }) => PROGRAM_FOLDERS.get(name) ?? []),
    ...(tools.some(isPackageManager) ? [`${MANAGERS}/bin`] : []),
  ];
}

/** Makes every Python package manager use the one virtual environment. */
export function toolVariables(tools: readonly Tool[]): Record<string, string> {
  if (!tools.some(({ name }) => name === "python")) return {};
  return { VIRTUAL_ENV, UV_PROJECT_ENVIRONMENT: VIRTUAL_ENV, UV_PYTHON: "python3", UV_LINK_MODE: "copy" };
}
