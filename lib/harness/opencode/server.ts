import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createParser } from "eventsource-parser";
import { Pool } from "undici";
import { Fault } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import { spawnHost } from "#sandbox/host.ts";
import type { HarnessSettings } from "../contract.ts";
import { type Watched, watchProcess } from "../process.ts";
import type { OpenCodeEvent } from "./events.ts";
import { SUBAGENT } from "./protocol.ts";

const SWITCHED_OFF = ["PROJECT_CONFIG", "MODELS_FETCH", "AUTOUPDATE", "CLAUDE_CODE", "FILEWATCHER", "FFF"];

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
    // Relayed tools never ask, so a question means that a built-in tried to run.
    permissions: [
      { action: "*", resource: "*", effect: "ask" },
      // The plugin has asked the gate by the time that this is checked.
      { action: SUBAGENT, resource: "*", effect: "allow" },
      { action: "execute", resource: "*", effect: "deny" },
    ],
    plugins: [...UNUSED_PLUGINS.map((name) => `-opencode.${name}`), { package: plugin, options: { server } }],
  };
}

/** The baseline build runs on every x64 processor. */
export function bundledProgram(): string {
  const build = `${process.platform}-${process.arch}${process.arch === "x64" ? "-baseline" : ""}`;
  return createRequire(import.meta.url)
    .resolve(`@opencode/cli-${build}/package.json`)
    .replace(/package\.json$/, "bin/opencode");
}

export interface OpenCodeServer extends Watched {
  pid: number;
  port: number;
  version: string;
  directory: string;
  call<Data = unknown>(method: "GET" | "POST" | "DELETE", path: string, body?: object): Promise<Data>;
}

export async function startServer(
  { env, urls, sandboxProblem }: Services,
  settings: HarnessSettings,
  onEvent: (event: OpenCodeEvent) => void,
): Promise<OpenCodeServer> {
  const password = newSecret();
  const host = spawnHost(
    {
      files: { opencode: bundledProgram(), plugin: join(env.root, "dist/opencode") },
      launch: ({ files }) => ({
        command: [files.opencode, "serve", "--stdio", "--port", "0"],
        env: {
          ...Object.fromEntries(SWITCHED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
          OPENCODE_CONFIG_CONTENT: JSON.stringify(configOf(files.plugin, urls.local, settings)),
          OPENCODE_SERVER_PASSWORD: password,
          // At the default of 256 open requests, the whole server freezes.
          BUN_CONFIG_MAX_HTTP_REQUESTS: "4096",
        },
      }),
    },
    !sandboxProblem,
  );
  const watched = watchProcess("OpenCode", host);
  const [greeting] = await watched.starting(once(createInterface({ input: host.child.stdout }), "line"));
  const url = new URL(JSON.parse(greeting).url);
  const pool = new Pool(url.origin);
  watched.exited.then(() => pool.destroy());
  const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}`, "content-type": "application/json" };

  // OpenCode does not replay what a broken stream missed, so its runs resume on a new host instead.
  const events = await watched.starting(pool.request({ method: "GET", path: "/api/event", headers, bodyTimeout: 0 }));
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  const decoder = new TextDecoder();
  events.body.on("data", (chunk) => parser.feed(decoder.decode(chunk, { stream: true })));
  events.body.on("error", () => {}).once("close", watched.stop);

  const info = await watched.starting(pool.request({ method: "GET", path: "/api/info", headers }));
  const { version } = (await info.body.json()) as { version: string };

  return {
    ...watched,
    version,
    pid: host.pid(),
    port: Number(url.port),
    directory: host.directory,
    async call(method, path, body) {
      const response = await pool.request({ method, path, headers, body: body && JSON.stringify(body) });
      const text = await response.body.text();
      if (response.statusCode >= 300)
        throw new Fault("unavailable", `OpenCode answered ${response.statusCode} to ${path}: ${text.slice(0, 500)}`);
      return text && JSON.parse(text).data;
    },
  };
}
