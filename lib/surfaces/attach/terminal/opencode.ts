import { spawn } from "node:child_process";
import { once } from "node:events";
import { builtPath, readEnv } from "#core/env.ts";
import { messageOf } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import { startHost } from "#engine/harness/opencode/adapter.ts";
import { bundledProgram } from "#engine/harness/opencode/program.ts";
import type { Link } from "./link.ts";
import { startBridge } from "./loopback.ts";
import { openFilter } from "./opencode-filter.ts";
import { uiSettings } from "./opencode-settings.ts";

/**
 * Shows OpenCode's UI on a private server that is set up like a shared host. Resolves when the UI exits, which it does
 * when the run ends.
 */
export async function show(link: Link): Promise<void> {
  const { spec, settings, thread } = link.opening;
  const local = await startBridge(link);
  const host = await startHost(
    {
      env: readEnv(),
      urls: { local, public: link.url, previews: link.url },
      sandboxProblem: "A person's machine may have no sandbox.",
    },
    settings,
  );
  try {
    const { server } = host;
    const conversation = await host.open(spec, link.report);
    const session = conversation.facts.conversation;
    await fetch(`http://127.0.0.1:${server.port}/api/session/${session}`, {
      method: "PATCH",
      headers: { authorization: server.authorization, "content-type": "application/json" },
      body: JSON.stringify({ title: thread }),
    });
    const filter = await openFilter(link, server, session);
    const inTurn = serialByKey();
    link.listen({
      send: (message) =>
        inTurn("", () => conversation.send(message)).catch((error) =>
          link.report({ type: "broken", error: messageOf(error) }),
        ),
      notice: filter.notice,
    });

    const ui = spawn(bundledProgram(), ["--server", filter.url, "--session", session], {
      cwd: server.directory,
      stdio: "inherit",
      env: {
        ...process.env,
        OPENCODE_PASSWORD: atob(server.authorization.replace("Basic ", "")).replace("opencode:", ""),
        OPENCODE_CLI_CONFIG_CONTENT: JSON.stringify(uiSettings(builtPath(readEnv().root, "attach-ui"))),
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      },
    });
    const close = (): unknown => ui.kill("SIGTERM");
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, close);
    link.closed.then(close);
    const left = once(ui, "exit").then(() => true);
    if (!(await Promise.race([left, host.exited])))
      link.report({ type: "broken", error: "OpenCode's server stopped." });
    await left;
    await link.flushed();
  } finally {
    host.stop();
  }
}
