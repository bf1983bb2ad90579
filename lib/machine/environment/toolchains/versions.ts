import semver from "semver";

const SERVER_NODE_MAJOR = String(semver.major(process.versions.node));

/** Node names its long-term releases in alphabetical order, from Argon, which was 4. */
function nodeAlias(text: string): string | undefined {
  const [isLts, letter] = /^lts(?:[/-]([a-z])\w*|\/\*)?$/.exec(text) ?? [];
  if (!isLts) return undefined;
  return letter ? String(4 + 2 * (letter.charCodeAt(0) - "a".charCodeAt(0))) : SERVER_NODE_MAJOR;
}

/** Translates the operators of Python and Ruby. An exclusion is dropped, because it names a release long gone. */
function toNpmSyntax(text: string): string {
  return text
    .replace(/!=\s*[\d.*]+/g, "")
    .replace(/~[=>]\s*(\d+\.\d+)(\.\d+)?/g, (_match, series, patch) => (patch ? `~${series}${patch}` : `^${series}`))
    .replace(/===?|,/g, " ")
    .trim();
}

/** Ruby's patch level and gemset, pyenv's virtual environment, and the platform of a Rust toolchain. */
const SUFFIX = /(-?p\d+)?(@.*|\/envs\/.*|-(x86_64|aarch64)-.*)?$/;

/** Turns a version as people write it in version files into an npm range. Returns undefined if it is not one. */
export function toRange(tool: string, written: string): string | undefined {
  const text = written
    .trim()
    .toLowerCase()
    .replace(/^["']|["']$/g, "");
  if (/^(\*|latest|stable|current|node|system|default)$/.test(text)) return "*";
  if (tool === "node" && nodeAlias(text)) return nodeAlias(text);
  // Vendors number their builds differently, so only the feature release counts: temurin-21.0.2+13 is 21.
  // An older GraalVM has a version of its own first, as in graalvm-22.3.0+java17 and 22.3.r17-grl.
  if (tool === "java") return (/(?:\+java|\.r)(\d\d?)\b/.exec(text) ?? /(?:^|-)(?:1\.)?(\d\d?)(?!\d)/.exec(text))?.[1];
  const range = toNpmSyntax(text.replace(/^(v|go|ruby-|c?python-?)(?=\d)/, "").replace(SUFFIX, ""));
  return semver.validRange(range) ? range || "*" : undefined;
}

const parsed = (version: string): semver.SemVer => semver.coerce(version) ?? new semver.SemVer("0.0.0");

export const fits = (version: string, range: string): boolean => semver.satisfies(parsed(version), range);

/** Returns the newest release of the series that is nearest to the target. `versions` is in ascending order. */
function nearest(versions: string[], target: string): string | undefined {
  const { major, minor } = parsed(target);
  const sameMajor = versions.filter((version) => parsed(version).major === major);
  const candidates = sameMajor.length > 0 ? sameMajor : versions;
  const next = candidates.find((version) => fits(version, `>=${major}.${minor}`)) ?? candidates.at(-1);
  return next && versions.findLast((version) => fits(version, `${parsed(next).major}.${parsed(next).minor}`));
}

/** Picks a stable version in the range. If there is none, it picks the nearest one outside the range. */
export function pickVersion(available: readonly string[], range: string, prefer?: string): string | undefined {
  const versions = available
    .filter((version) => /^\d+(\.\d+)*$/.test(version))
    .sort((a, b) => semver.compare(parsed(a), parsed(b)));
  const fitting = versions.filter((version) => fits(version, range));
  if (fitting.length === 0) return nearest(versions, semver.minVersion(range)?.version ?? "0");
  return prefer ? nearest(fitting, prefer) : fitting.at(-1);
}
