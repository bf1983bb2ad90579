import { on } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import { builtPath } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import { writeLine } from "#core/json-lines.ts";
import { spawnHost } from "#machine/sandbox/host.ts";
import type { HarnessSettings, HostServices } from "../contract.ts";
import { connect, serverVariables } from "../opencode/client.ts";
import { resolveProgram } from "../opencode/program.ts";
import { PROVIDER } from "../opencode/protocol.ts";
import type { OpenCodeServer } from "../opencode/server.ts";
import { watchProcess } from "../process.ts";
import type { OpenCode1Event } from "./events.ts";
import type { DirectorySetup } from "./protocol.ts";

function configOf(plugin: string, server: string, settings: HarnessSettings): object {
  return {
    autoupdate: false,
    share: "disabled",
    snapshot: false,
    lsp: false,
    formatter: false,
    // Only the plugin supplies this provider, so without the plugin there is no model.
    enabled_providers: [PROVIDER],
    permission: { "*": "ask" },
    agent: { title: { disable: true } },
    compaction: { reserved: settings["compaction.buffer"], preserve_recent_tokens: settings["compaction.keepTokens"] },
    // Our tools already truncate their output. OpenCode would save the excess where the model cannot read it.
    tool_output: { max_lines: 1e9, max_bytes: 1e9 },
    plugin: [[pathToFileURL(plugin).href, { server }]],
  };
}

async function listening(output: Readable): Promise<void> {
  for await (const [line] of on(createInterface({ input: output }), "line")) if (line.includes("listening on")) return;
}

export interface OpenCode1Server extends Omit<OpenCodeServer, "directory" | "authorization"> {
  announce(setup: DirectorySetup): void;
}

export async function startServer(
  services: HostServices,
  settings: HarnessSettings,
  onEvent: (event: OpenCode1Event) => void,
): Promise<OpenCode1Server> {
  const { env, urls, sandboxProblem } = services;
  if (sandboxProblem)
    throw new AppError(
      "setup",
      `OpenCode 1 runs any plugin that it finds in a parent folder, so it starts only in a sandbox. Remove opencode.version and opencode.executable to use OpenCode 2, or mend the sandbox: ${sandboxProblem}`,
    );
  const opencode = await resolveProgram(services, settings, 1);
  const password = newSecret();
  // In the host's own network, every port but the server's is free.
  const innerPort = urls.local.endsWith(":4096") ? 4097 : 4096;
  const host = spawnHost(
    {
      files: { opencode, bundle: builtPath(env.root, "opencode1") },
      isServer: true,
      launch: ({ files, node }) => ({
        command: [
          node,
          "--no-warnings",
          join(files.bundle, "launch.js"),
          files.opencode,
          "serve",
          `--port=${innerPort}`,
        ],
        env: {
          ...serverVariables(
            configOf(join(files.bundle, "plugin.js"), urls.local, settings),
            password,
            ...["LSP_DOWNLOAD", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS"],
          ),
          OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
          // If a later release tries to install something else, this makes it fail immediately.
          npm_config_offline: "true",
        },
      }),
    },
    services,
  );
  const watched = watchProcess("OpenCode", host);
  await watched.starting(listening(host.child.stdout));
  const port = await watched.starting(host.expose(innerPort));
  const call = await connect<{ payload: OpenCode1Event }>(
    watched,
    { url: new URL(`http://127.0.0.1:${port}`), password, eventsPath: "/global/event" },
    ({ payload }) => payload.properties && onEvent(payload),
  );
  const { version } = await watched.starting(call<{ version: string }>("GET", "/global/health"));
  const announce = (setup: DirectorySetup): void => writeLine(host.child.stdin, setup);
  return { ...watched, version, pid: host.pid(), port, call, announce };
}
