import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { sandboxBlock } from "#platform/config/blocks/sandbox.ts";
import { discoverRegistriesOf, hostsNamedBy, isRegistry } from "./discover.ts";
import { trustToolchains } from "./toolchain-probes.ts";

const config = (publicRegistries, PATH = "") => ({
  current: {
    sandbox: sandboxBlock.parse({}),
    variables: { PATH, HOME: "/nowhere" },
    egress: { registries: [], publicRegistries },
  },
});
const newEnv = () => ({ home: scratchFolder("data"), root: process.cwd(), configFile: "/nowhere/config.yaml" });

function toolchainWith(program, script) {
  const folder = scratchFolder(program);
  writeFiles(folder, { [`bin/${program}`]: `#!/bin/sh\n${script}\n` });
  for (const path of [folder, join(folder, "bin", program)]) chmodSync(path, 0o755);
  return folder;
}

test("a server with no Go learns Go's registries from a toolchain, and remembers them", async () => {
  const toolchain = toolchainWith("go", '[ "$2" = GOPROXY ] && echo https://go.test,direct || echo sums.test');
  const env = newEnv();
  const services = { env, config: config(true) };
  await trustToolchains(services, { toolchains: [], mounts: { "/opt/toolchains/go": toolchain } });
  expect(await isRegistry(services, { host: "go.test", port: 443 })).toBe(true);

  const restarted = { env: { ...env }, config: config(true) };
  expect(await isRegistry(restarted, { host: "sums.test", port: 443 })).toBe(true);
  expect(await isRegistry({ env, config: config(false) }, { host: "go.test", port: 443 })).toBe(false);
});

test("Gradle is asked before its sandbox starts, and another package that a repo names is never asked", async () => {
  const services = { env: newEnv(), config: config(true) };
  const mounts = {
    "/opt/toolchains/other": toolchainWith("gradle", "echo found https://other.test"),
    "/opt/toolchains/gradle": toolchainWith("gradle", "echo found https://gradle.test"),
  };
  await trustToolchains(services, { toolchains: [], mounts });
  expect(hostsNamedBy(services.env, "gradle")).toEqual(["gradle.test:443"]);
});

test.for(["npm", "micromamba"])("the real %s names its registry", async (program, { skip }) => {
  skip(!findProgram(program), `${program} is not installed`);
  const services = { env: newEnv(), config: config(true, process.env.PATH) };
  await discoverRegistriesOf(services, program);
  expect(hostsNamedBy(services.env, program)).toEqual([expect.stringMatching(/:443$/)]);
});
