import { posix } from "node:path";
import { ANY_VERSION, combine, type Guess, type SetupStep } from "./guess.ts";
import { keysAt, type RepoFiles, textAt, valueAt } from "./repo-files.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"];
const LOCKFILES = { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", Pipfile: "pipenv" };

/** Pinned packages rarely have wheels for the newest Python, so an older one is taken where the repo allows it. */
const PREFERRED_VERSION = "3.12";

/** The usual names of the extras, groups and requirement files that tests need. */
const FOR_TESTS = ["dev", "develop", "test", "tests", "testing"];

const REQUIREMENT_FILES = [
  "requirements.txt",
  ...FOR_TESTS.flatMap((name) => [
    `requirements-${name}.txt`,
    `requirements_${name}.txt`,
    `${name}-requirements.txt`,
    `${name}_requirements.txt`,
    `requirements/${name}.txt`,
    `${name}/requirements.txt`,
  ]),
];

function namesForTests(project: unknown, ...keys: string[]): string[] {
  return keysAt(project, ...keys).filter((name) => FOR_TESTS.includes(name));
}

function installStep(files: RepoFiles, folder: string, manager: string | undefined, project: unknown): SetupStep[] {
  const extras = namesForTests(project, "project", "optional-dependencies");
  const groups = namesForTests(project, "dependency-groups").map((name) => ` --group ${name}`);
  if (manager === "uv") {
    const options = [...extras.map((name) => ` --extra ${name}`), ...groups].join("");
    return [{ command: `uv sync --frozen --inexact${options}`, fallback: "uv sync --inexact" }];
  }
  if (manager === "poetry") return [{ command: "poetry install", fallback: "poetry lock && poetry install --no-root" }];
  if (manager === "pdm") return [{ command: "pdm install --frozen-lockfile" }];
  if (manager === "pipenv")
    return [{ command: files.has(folder, "Pipfile.lock") ? "pipenv sync --dev" : "pipenv install --dev" }];

  const isPackage = files.has(folder, "setup.py") || ["project", "build-system"].some((key) => valueAt(project, key));
  // The extras in setup.py cannot be read without running it. An extra that does not exist is only a warning.
  const named = valueAt(project, "project") ? extras : FOR_TESTS;
  const requirements = REQUIREMENT_FILES.filter((name) => files.has(folder, name)).map((name) => ` -r ${name}`);
  const own = isPackage ? [named.length > 0 ? ` -e '.[${named.join(",")}]'` : " -e ."] : [];
  const targets = [...own, ...requirements].join("");
  if (!targets && groups.length === 0) return [];
  // An app may have a pyproject.toml and not be installable. pip also accepts some old packages that uv refuses.
  const plain = requirements.join("") || (valueAt(project, "project") ? " -r pyproject.toml" : "");
  const fallback =
    requirements.length > 0 ? `pip install${plain}` : plain && `uv pip install${plain}${groups.join("")}`;
  return [{ command: `uv pip install${targets}${groups.join("")}`, fallback: fallback || "pip install -e ." }];
}

function guessProject(files: RepoFiles, folder: string): Guess {
  const project = files.toml(folder, "pyproject.toml");
  const manager =
    Object.entries(LOCKFILES).find(([file]) => files.has(folder, file))?.[1] ??
    (valueAt(project, "tool", "poetry") ? "poetry" : undefined);
  const version =
    textAt(project, "project", "requires-python") ??
    textAt(project, "tool", "poetry", "dependencies", "python") ??
    textAt(files.toml(folder, "Pipfile"), "requires", "python_version") ??
    ANY_VERSION;
  const source = posix.join(folder, MANIFESTS.find((name) => files.has(folder, name)) ?? "");
  const steps = installStep(files, folder, manager, project).map((step) => ({ ...step, folder }));
  return {
    tools: [
      { name: "python", version, source, prefer: PREFERRED_VERSION },
      ...(steps.length > 0 ? [{ name: manager ?? "uv", version: ANY_VERSION, source }] : []),
    ],
    steps,
  };
}

export function guessPython(files: RepoFiles): Guess {
  return combine(files.projects(MANIFESTS).map((folder) => guessProject(files, folder)));
}
