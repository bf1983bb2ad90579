import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import getPort from "get-port";
import { stringify } from "yaml";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { scratchFolder, writeFiles } from "./files.ts";
import { until } from "./server.ts";

/** Debian's build reads its templates from under /usr/share, so a copy that was only unpacked is shown its own there. */
function commandOf(program) {
  const share = join(dirname(program), "../usr/share");
  if (!existsSync(share)) return [program];
  return [findProgram("bwrap"), "--dev-bind", "/", "/", "--ro-bind", share, "/usr/share", "--die-with-parent", program];
}

/** Starts the real Alertmanager. It sends each group of alerts with one name to a webhook, with a bearer token. */
export async function startAlertmanager(webhookUrl, credentials) {
  const folder = scratchFolder("alertmanager");
  const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
  const config = {
    route: { receiver: "switchboard", group_by: ["alertname"], group_wait: "0s", group_interval: "1s" },
    receivers: [
      { name: "switchboard", webhook_configs: [{ url: webhookUrl, http_config: { authorization: { credentials } } }] },
    ],
  };
  writeFiles(folder, { "alertmanager.yml": stringify(config) });
  const [program, ...args] = [
    ...commandOf(findProgram("prometheus-alertmanager")),
    ...[`--config.file=${folder}/alertmanager.yml`, `--storage.path=${folder}/data`],
    ...[`--web.listen-address=${address}`, "--cluster.listen-address="],
  ];
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  child.stderr.on("data", (chunk) => (output += chunk));
  await until(() => {
    if (child.exitCode !== null) throw new Error(`Alertmanager exited: ${output}`);
    return fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  });
  return {
    async fire(labels, annotations) {
      const request = { method: "POST", headers: { "content-type": "application/json" } };
      const body = JSON.stringify([{ labels, annotations }]);
      const response = await fetch(`http://${address}/api/v2/alerts`, { ...request, body });
      if (!response.ok) throw new Error(await response.text());
    },
    stop: async () => child.kill("SIGKILL") && once(child, "exit"),
  };
}
