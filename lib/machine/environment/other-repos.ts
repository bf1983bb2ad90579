// A thread's repos share one sandbox. Each of its other repos has its own folders there for its checkout, its home and
// its toolchains. Its setup runs in the same folders, because what a setup installs is full of absolute paths.
import { basename } from "node:path";
import { OTHER_REPOS, WORKSPACE } from "#core/constants.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { HOME, homeOf } from "#machine/sandbox/layout.ts";
import type { Environment } from "./environment.ts";
import type { SetupStep } from "./guess/guess.ts";
import { recipeFor, TOOLCHAINS } from "./toolchains/catalog.ts";
import { COMMANDS } from "./toolchains/conda.ts";

const USUAL_FOLDERS = new RegExp(`(?<![\\w.~)}-])(?:${[WORKSPACE, HOME, TOOLCHAINS].join("|")})(?![\\w.-])`, "g");

/** Returns the name under which another repo's service is logged. */
export const otherServiceName = (root: string, name: string): string =>
  `${root.slice(OTHER_REPOS.length + 1).replaceAll("/", "-")}.${name}`;

const mapValues = (values: Record<string, string>, change: (value: string) => string): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));

/** Returns the environment of a repo that is checked out at `root`, and not at /workspace. */
export function moveEnvironment(environment: Environment, root: string): Environment {
  const { setup, mounts } = environment;
  // Without a setup, there is nothing in its own home.
  const home = setup ? homeOf(root) : HOME;
  const folders: Record<string, string> = { [WORKSPACE]: root, [HOME]: home, [TOOLCHAINS]: `/opt${root}` };
  const move = (text: string): string => text.replace(USUAL_FOLDERS, (folder) => folders[folder] ?? folder);
  const moveStep = (step: SetupStep): SetupStep => ({ ...step, command: move(step.command) });
  const services = Object.entries(environment.services).map(([name, service]) => [
    otherServiceName(root, name),
    { ...service, command: move(service.command) },
  ]);
  return {
    ...environment,
    root,
    services: Object.fromEntries(services),
    // Some of a toolchain's files name the folder that it was installed for, so it is mounted there too.
    mounts: { ...mounts, ...Object.fromEntries(Object.entries(mounts).map(([inside, from]) => [move(inside), from])) },
    path: [...environment.path, `${HOME}/.local/bin`].map(move),
    variables: { HOME: home, npm_config_prefix: `${home}/.local`, ...mapValues(environment.variables, move) },
    setup: setup && {
      ...setup,
      toolSteps: setup.toolSteps.map(moveStep),
      install: { ...setup.install, steps: setup.install.steps.map(moveStep) },
    },
    inputs: [...environment.inputs, root],
  };
}

/** Adds the other repos' toolchains. One that the main repo lacks is on PATH everywhere, except for Node. */
export function withToolchainsOf(main: Environment, others: readonly Environment[]): Environment {
  const mounts = Object.assign({}, ...others.map((other) => other.mounts), main.mounts);
  const added = Object.keys(mounts).filter(
    (inside) => inside.startsWith(TOOLCHAINS) && !(inside in main.mounts) && basename(inside) !== "node",
  );
  const variables = added.map((inside) => recipeFor(basename(inside)).variables);
  return {
    ...main,
    mounts,
    path: [...main.path, ...added.map((inside) => `${inside}/${COMMANDS}`)],
    variables: Object.assign({}, ...variables, main.variables),
  };
}

// Only a command's own shell reads this. The programs that it starts inherit the variables, and none of the functions.
const FOLLOW_FOLDER = `
unset BASH_ENV
declare -A _before=()
_set() {
  [[ -v $1 ]] && _before[$1]="=\${!1}" || _before[$1]=
  if (($# > 1)); then export "$1=$2"; else unset "$1"; fi
}
_leave() {
  local name
  for name in "\${!_before[@]}"; do
    if [ -n "\${_before[$name]}" ]; then export "$name\${_before[$name]}"; else unset "$name"; fi
  done
  _before=()
}
cd() { builtin cd "$@" && _enter; }
pushd() { builtin pushd "$@" && _enter; }
popd() { builtin popd "$@" && _enter; }
# A repo's git hooks need its tools.
git() { if [[ \${1-} = -C ]]; then (cd -- "\${2-}" &>/dev/null && builtin cd "$OLDPWD"; command git "$@"); else command git "$@"; fi; }
_repo=${WORKSPACE}
_enter`;

/** Returns the bash start-up file that gives each command the environment of the repo whose folder it is in. */
export function followFolderScript(main: Environment, others: readonly Environment[]): string {
  const mainPath = main.path.map((folder) => `${folder}:`).join("");
  function enter({ root, path, variables }: Environment): string {
    const onlyInMain = Object.keys(main.variables).filter((name) => !(name in variables));
    const { PATH, ...own } = variables;
    // The main repo's tools go last, so that its Node or Python does not take the place of the system's.
    const ownPath = `${shellQuote(`${path.join(":")}:`)}"\${PATH#"$main"}\${main:+:\${main%:}}"`;
    return [
      `${shellQuote(root)}/*) [ "$_repo" != ${shellQuote(root)} ] || return 0; _leave; _repo=${shellQuote(root)}`,
      ...onlyInMain.filter((name) => name !== "PATH").map((name) => `_set ${shellQuote(name)}`),
      ...Object.entries(own).map(([name, value]) => `_set ${shellQuote(name)} ${shellQuote(value)}`),
      `_set PATH ${PATH === undefined ? ownPath : shellQuote(PATH)};;`,
    ].join("\n");
  }
  return [
    `_enter() { local main=${shellQuote(mainPath)}; case $PWD/ in`,
    `${WORKSPACE}/*) _leave; _repo=${WORKSPACE};;`,
    ...others.map(enter),
    `esac; }${FOLLOW_FOLDER}`,
  ].join("\n");
}
