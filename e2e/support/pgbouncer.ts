import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import getPort from "get-port";
import { createAuthority, issueCertificate } from "#machine/egress/authority.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { scratchFolder, writeFiles } from "./files.ts";
import { AS_NON_ROOT, query } from "./postgres.ts";
import { until } from "./server.ts";

/**
 * Starts PgBouncer with its default settings, which include session mode, in front of a database. With `certifiedAs`,
 * it requires TLS, and has a private authority's certificate for that name.
 */
export async function startPgBouncer(databaseUrl, { certifiedAs } = {}) {
  const folder = scratchFolder("pgbouncer");
  const url = new URL(databaseUrl);
  const port = await getPort({ host: "127.0.0.1" });
  const authority = await createAuthority();
  const { cert, key } = await issueCertificate(authority, certifiedAs ?? "unused.test");
  const settings = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port}`,
    "[pgbouncer]",
    ...["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir ="],
    // A client past the default pool size would wait. This refuses it instead, so that a test notices.
    "max_client_conn = 20",
    ...["auth_type = trust", "auth_file = users.txt"],
    ...(certifiedAs
      ? ["client_tls_sslmode = require", "client_tls_cert_file = cert.pem", "client_tls_key_file = key.pem"]
      : []),
  ];
  writeFiles(folder, {
    "pgbouncer.ini": `${settings.join("\n")}\n`,
    "users.txt": `"${url.username}" ""\n`,
    "ca.pem": authority.cert,
    "cert.pem": cert,
    "key.pem": key,
  });
  const [program, ...args] = [...AS_NON_ROOT, findProgram("pgbouncer"), "pgbouncer.ini"];
  const child = spawn(program, args, { cwd: folder, stdio: "ignore" });
  // SIGQUIT ends it at once, where SIGTERM would wait for its clients.
  const quit = () => child.kill("SIGQUIT");
  process.once("exit", quit);
  url.port = String(port);
  await until(() => query(`${url}${certifiedAs ? "?sslmode=no-verify" : ""}`, "SELECT 1").catch(() => false));
  return { url: url.href, authorityFile: join(folder, "ca.pem"), stop: async () => quit() && once(child, "exit") };
}
