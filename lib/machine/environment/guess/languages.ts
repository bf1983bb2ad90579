import { posix } from "node:path";
import { ANY_VERSION, combine, type Guess } from "./guess.ts";
import { guessNode } from "./node.ts";
import { guessPython } from "./python.ts";
import type { RepoFiles } from "./repo-files.ts";

const GRADLE_FILES = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

function guessGo(files: RepoFiles, folder: string): Guess {
  const file = files.has(folder, "go.work") ? "go.work" : "go.mod";
  const text = files.text(folder, file) ?? "";
  const oldest = /^toolchain\s+go(1\.[\d.]+)/m.exec(text)?.[1] ?? /^go\s+(1\.[\d.]+)/m.exec(text)?.[1];
  // Before Go 1.21 the line was only advice, and many modules need a newer Go than they state.
  const minor = Number(oldest?.split(".")[1] ?? 0);
  const prefer = minor >= 21 ? `1.${minor}` : undefined;
  return {
    tools: [{ name: "go", version: oldest ? `>=${oldest}` : ANY_VERSION, prefer, source: posix.join(folder, file) }],
    steps: file === "go.work" || /^require\b/m.test(text) ? [{ command: "go mod download", folder }] : [],
  };
}

function guessRust(_files: RepoFiles, folder: string): Guess {
  return {
    tools: [{ name: "rust", version: ANY_VERSION, source: posix.join(folder, "Cargo.toml") }],
    steps: [{ command: "cargo fetch", folder }],
  };
}

function guessRuby(files: RepoFiles, folder: string): Guess {
  const version = /^ruby[ \t(]*["']([^"']+)["']/m.exec(files.text(folder, "Gemfile") ?? "")?.[1] ?? ANY_VERSION;
  return {
    tools: [{ name: "ruby", version, source: posix.join(folder, "Gemfile"), prefer: "3.3" }],
    steps: [{ command: "bundle install", folder }],
  };
}

/** Returns the oldest long-term release that has this language level. Old build plugins often fail on a newer JDK. */
function jdkFor(level: number): string {
  if (level <= 6) return "8";
  return String([17, 21, 25].find((release) => release >= level) ?? level);
}

function guessJava(files: RepoFiles, folder: string): Guess {
  const file = ["pom.xml", ...GRADLE_FILES].find((name) => files.has(folder, name)) ?? "";
  const text = files.text(folder, file) ?? "";
  const source = posix.join(folder, file);
  const levels = text.matchAll(
    /(?:<(?:[\w.]*\.)?(?:release|source|target|java\.version)>|Compatibility\W{1,9}(?:JavaVersion\.VERSION_)?)(?:1[._])?(\d+)/g,
  );
  const level = Math.max(0, ...[...levels].map(([, digits]) => Number(digits)));
  const exact = /(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)/.exec(text)?.[1];
  const java = { name: "java", version: exact ?? (level ? jdkFor(level) : "21"), source };
  if (file === "pom.xml")
    return {
      tools: [java, { name: "maven", version: "3", source }],
      steps: [{ command: "mvn --batch-mode --quiet dependency:go-offline", folder }],
    };
  const hasWrapper = files.has(folder, "gradlew");
  return {
    // A wrapper downloads its own Gradle, from a host that the server learns by asking this one.
    tools: [java, { name: "gradle", version: "8", source }],
    steps: [{ command: `${hasWrapper ? "sh gradlew" : "gradle"} --no-daemon --quiet dependencies`, folder }],
  };
}

/** Returns the tools and the install commands that a repo's manifests and lockfiles call for. */
export function guessFromManifests(files: RepoFiles): Guess {
  const each = (manifests: string[], guess: (files: RepoFiles, folder: string) => Guess): Guess[] =>
    files.projects(manifests).map((folder) => guess(files, folder));
  return combine([
    guessNode(files),
    guessPython(files),
    ...each(["go.mod", "go.work"], guessGo),
    ...each(["Cargo.toml"], guessRust),
    ...each(["Gemfile"], guessRuby),
    ...each(["pom.xml", ...GRADLE_FILES], guessJava),
  ]);
}
