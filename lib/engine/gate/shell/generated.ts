import { WORKSPACE } from "#core/constants.ts";

/** Names that hold generated files at any depth. */
const ANYWHERE =
  /\/(node_modules|__pycache__|\.(venv|tox|next|nuxt|turbo|gradle|cache|eslintcache|coverage|nyc_output|(pytest|mypy|ruff)_cache)|[^/]*\.(pyc|egg-info|tsbuildinfo))(\/|$)/;

/**
 * Names that count only at a project's root, because deeper folders may hold source. `build` often holds scripts, so it
 * counts only as a whole.
 */
const AT_THE_TOP = new RegExp(
  `^${WORKSPACE}(/(packages|apps)/[^/]+)?/((dist|target|coverage|venv)(/|$)|build(/\\*)?$)`,
);

/** Returns whether a path is, by convention, the output of a build, a test or an install. */
export const isGenerated = (path: string): boolean => ANYWHERE.test(path) || AT_THE_TOP.test(path);
