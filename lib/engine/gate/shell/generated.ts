import { WORKSPACE } from "#core/constants.ts";

/** No project keeps its source under these names, at any depth. */
const ANYWHERE =
  /\/(node_modules|__pycache__|\.(venv|tox|next|nuxt|turbo|gradle|cache|eslintcache|coverage|nyc_output|(pytest|mypy|ruff)_cache)|[^/]*\.(pyc|egg-info|tsbuildinfo))(\/|$)/;

/** These may name source further down, and `build` often holds scripts, so only the folder as a whole counts. */
const AT_THE_TOP = new RegExp(
  `^${WORKSPACE}(/(packages|apps)/[^/]+)?/((dist|target|coverage|venv)(/|$)|build(/\\*)?$)`,
);

/** Whether a path is by custom something that a build, a test or an install makes. */
export const isGenerated = (path: string): boolean => ANYWHERE.test(path) || AT_THE_TOP.test(path);
