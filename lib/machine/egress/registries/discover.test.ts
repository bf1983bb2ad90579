import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { sandboxBlock } from "#platform/config/blocks/sandbox.ts";
import { isRegistry } from "./discover.ts";
import { trustToolchains } from "./toolchain-probes.ts";

const config = (publicRegistries) => ({
  current: {
    sandbox: sandboxBlock.parse({}),
    variables: { PATH: "", HOME: "/nowhere" },
    egress: { registries: [], publicRegistries },
  },
});

test("a server with no Go learns Go's registries from a toolchain, and remembers them", async () => {
  const toolchain = scratchFolder("go");
  writeFiles(toolchain, {
    "bin/go": '#!/bin/sh\n[ "$2" = GOPROXY ] && echo https://go.test,direct || echo sums.test\n',
  });
  for (const path of [toolchain, join(toolchain, "bin/go")]) chmodSync(path, 0o755);
  const env = { home: scratchFolder("data"), root: process.cwd(), configFile: "/nowhere/config.yaml" };
  const services = { env, config: config(true) };
  trustToolchains(services, { toolchains: [], mounts: { "/opt/toolchains/go": toolchain } });
  expect(await isRegistry(services, { host: "go.test", port: 443 })).toBe(true);

  const restarted = { env: { ...env }, config: config(true) };
  expect(await isRegistry(restarted, { host: "sums.test", port: 443 })).toBe(true);
  expect(await isRegistry({ env, config: config(false) }, { host: "go.test", port: 443 })).toBe(false);
});
