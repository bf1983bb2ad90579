import { once } from "node:events";
import { createInterface } from "node:readline";
import { builtPath } from "#core/env.ts";
import { newSecret } from "#core/ids.ts";
import { spawnHost } from "#machine/sandbox/host.ts";
import type { HarnessSettings, HostServices } from "../contract.ts";
import { type WatchedProcess, watchProcess } from "../process.ts";
import { type ApiCall, authorizationFor, connect, serverVariables } from "./client.ts";
import type { OpenCodeEvent } from "./events.ts";
import { resolveProgram } from "./program.ts";
import { SUBAGENT } from "./protocol.ts";

const UNUSED_PLUGINS = [
  ...[
    "browser",
    "skill",
    "provider.*",
    "websearch.*",
    "models.dev",
    "vcs.*",
    "wellknown",
    "warming",
    "goal",
    "plan",
    "tools",
    "tools.*",
  ],
  ...["question", "skill", "webfetch", "websearch", "artifact", "schedule", "image-generate"].map(
    (tool) => `tool.${tool}`,
  ),
];

function configOf(plugin: string, server: string, settings: HarnessSettings): object {
  return {
    update: "disable",
    share: "disabled",
    snapshots: false,
    lsp: false,
    formatter: false,
    websearch: false,
    agents: { title: { disabled: true } },
    compaction: { buffer: settings["compaction.buffer"], keep: { tokens: settings["compaction.keepTokens"] } },
    // Our tools already truncate their output. OpenCode would cut off the guides that are added after it.
    tool_output: { max_lines: 1e6, max_bytes: 1e7 },
    // Relayed tools never ask for permission, so a request means that a built-in tool tried to run.
    permissions: [
      { action: "*", resource: "*", effect: "ask" },
      // The plugin has asked the gate by the time that this is checked.
      { action: SUBAGENT, resource: "*", effect: "allow" },
      { action: "execute", resource: "*", effect: "deny" },
    ],
    plugins: [...UNUSED_PLUGINS.map((name) => `-opencode.${name}`), { package: plugin, options: { server } }],
  };
}

export interface OpenCodeServer extends WatchedProcess {
  pid: number;
  port: number;
  version: string;
  directory: string;
  /** The value of the `Authorization` header that the server requires. */
  authorization: string;
  call: ApiCall;
}

export async function startServer(
  services: HostServices,
  settings: HarnessSettings,
  onEvent: (event: OpenCodeEvent) => void,
): Promise<OpenCodeServer> {
  const { env, urls } = services;
  const password = newSecret();
  const host = spawnHost(
    {
      files: { opencode: await resolveProgram(services, settings, 2), plugin: builtPath(env.root, "opencode") },
      isServer: true,
      launch: ({ files }) => ({
        command: [files.opencode, "serve", "--stdio", "--port", "0"],
        env: serverVariables(configOf(files.plugin, urls.local, settings), password),
      }),
    },
    services,
  );
  const watched = watchProcess("OpenCode", host);
  const [greeting] = await watched.starting(once(createInterface({ input: host.child.stdout }), "line"));
  const url = new URL(JSON.parse(greeting).url);
  url.port = String(await watched.starting(host.expose(Number(url.port))));
  const call = await connect(watched, { url, password, eventsPath: "/api/event" }, onEvent);
  const { version } = await watched.starting(call<{ version: string }>("GET", "/api/info"));

  return {
    ...watched,
    version,
    pid: host.pid(),
    port: Number(url.port),
    directory: host.directory,
    authorization: authorizationFor(password),
    call: async (...request) => (await call<{ data: never }>(...request)).data,
  };
}
