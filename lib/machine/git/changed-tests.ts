import { basename } from "node:path";
import { decodeText } from "#core/encoding.ts";
import type { Findings } from "#core/evidence.ts";
import { git } from "./git.ts";

const MAX_NAMES = 100;

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|__tests__|__snapshots__|cypress|[^/]+\.tests?)\//i;
const TEST_NAME = /[._-](tests?|spec|cy)\.[^/]+$|(^|\/)(tests?([._-][^/]*)?|conftest)\.\w+$|\.(snap|feature|bats)$/i;
/** Java, C#, PHP and Swift name a test after its class. */
const TEST_CLASS = /[a-z\d](Tests?|Spec|IT)\.\w+$/;

export const isTestFile = (path: string): boolean =>
  [TEST_FOLDER, TEST_NAME, TEST_CLASS].some((pattern) => pattern.test(path));

/** These decide what a test command runs. */
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest|playwright|cypress|karma)\.conf(ig)?\.\w+|\.mocharc\.\w+|(pytest|tox)\.ini|phpunit\.xml(\.dist)?|\.rspec)$/;

/** Whether a package.json loses or changes a script, as when `"test": "true"` makes `npm test` pass. */
async function changesScripts(folder: string, before: string, after: string): Promise<boolean> {
  const scriptsOf = (name: string): Promise<Record<string, unknown>> =>
    git(folder, ["cat-file", "blob", name])
      .then((bytes) => JSON.parse(decodeText(bytes)).scripts ?? {})
      .catch(() => ({}));
  const [old, current] = await Promise.all([scriptsOf(before), scriptsOf(after)]);
  return Object.entries(old).some(([name, script]) => current[name] !== script);
}

/**
 * Returns the test files of `from` that `to` changes or no longer has. A test that only moved is neither. A change to
 * how tests are run counts as a changed test.
 */
export async function findChangedTests(
  folder: string,
  from: string,
  to: string,
): Promise<Pick<Findings, "changedTests" | "deletedTests">> {
  const diff = ["diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=DMRT", from, to];
  const fields = String(await git(folder, diff)).split("\0");
  const changed: string[] = [];
  const deleted: string[] = [];
  for (let index = 0; index < fields.length - 1; index += 2) {
    const [status = "", before = ""] = fields.slice(index, index + 2);
    const after = status.startsWith("R") ? (fields[++index + 1] ?? "") : before;
    if (!isTestFile(before)) {
      const isManifest = basename(before) === "package.json" && changed.length < MAX_NAMES;
      const changesRunner = isManifest
        ? await changesScripts(folder, `${from}:${before}`, `${to}:${after}`)
        : RUNNER_SETTINGS.test(before);
      if (changesRunner) changed.push(before);
    } else if (status === "D" || !isTestFile(after)) deleted.push(before);
    // A new name can take a file out of the suite, as `a.test.js.off` does.
    else if (status !== "R100" || basename(after) !== basename(before)) changed.push(before);
  }
  return { changedTests: changed.slice(0, MAX_NAMES), deletedTests: deleted.slice(0, MAX_NAMES) };
}
