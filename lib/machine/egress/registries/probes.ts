// How to make each package manager print the addresses that it uses by default. No probe needs the network.

export interface Probe {
  program: string;
  /** A shell script, which runs in an empty folder. Each URL that it prints is a registry. */
  script: string;
  /** The result depends on the system that the program is in, so each system is asked. */
  perSystem?: boolean;
}

const PIP = `
import glob, os, sys
try:
    import ensurepip
    sys.path += glob.glob(os.path.join(os.path.dirname(ensurepip.__file__), "_bundled", "pip-*.whl"))
except ImportError:
    pass
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)`;

const GRADLE = `
repositories { mavenCentral(); gradlePluginPortal(); google() }
repositories.each { println "found " + it.url }
println "found " + tasks.wrapper.distributionUrl`;

/** The quickest come first, because a request waits only until its host has been found. */
export const PROBES: readonly Probe[] = [
  {
    program: "apt-get",
    perSystem: true,
    script: "apt-get indextargets --no-release-info --format '$(REPO_URI)'",
  },
  {
    program: "go",
    script: "export GOENV=off GOTOOLCHAIN=local; go env GOPROXY; echo https://$(go env GOSUMDB)",
  },
  { program: "micromamba", script: "micromamba config list --no-rc --no-env --all channel_alias" },
  {
    program: "cargo",
    // The proxy's scheme does not exist, so Cargo fails at its first request, and names it.
    script: `printf '[package]\\nname="a"\\nversion="1.0.0"\\n[lib]\\npath="a.rs"\\n[dependencies]\\nb="1"\\n' > Cargo.toml
      CARGO_HOME=$PWD CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse CARGO_NET_RETRY=0 CARGO_HTTP_PROXY=none://none \\
        cargo fetch 2>&1 | grep -o 'https://[^ ]*/config.json'`,
  },
  { program: "npm", script: "npm config get registry --userconfig=./user --globalconfig=./global" },
  { program: "python3", script: `python3 -c '${PIP}'` },
  { program: "ruby", script: "ruby -e 'puts Gem.default_sources'" },
  {
    program: "corepack",
    // Yarn's lockfiles name Yarn's own registry, and its later versions come from another host again.
    script: `for version in 1.22.22 4.5.0; do
      COREPACK_HOME=$PWD COREPACK_ENABLE_NETWORK=0 corepack yarn@$version --version 2>&1 | grep "can't reach"; done`,
  },
  {
    program: "mvn",
    script: `echo '<settings/>' > settings.xml
      MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -o -s settings.xml -Dmaven.repo.local=. a:a:1:a | grep -o 'central ([^)]*)'`,
  },
  {
    program: "gradle",
    script: `touch settings.gradle; echo '${GRADLE}' > build.gradle
      gradle --offline --no-daemon --gradle-user-home home --quiet help | grep ^found`,
  },
];
