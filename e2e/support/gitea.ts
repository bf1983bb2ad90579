import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { promisify } from "node:util";
import getPort from "get-port";
import { createRepo, git, scratchFolder } from "./files.ts";
import { until } from "./server.ts";

export const GITEA_PASSWORD = "a-long-password";

const settings = (folder, url, port, sshPort) => `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
PROTOCOL = https
CERT_FILE = ${folder}/cert.pem
KEY_FILE = ${folder}/key.pem
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = ${sshPort}
SSH_ROOT_PATH = ${folder}/ssh
SSH_SERVER_HOST_KEYS = ${folder}/host-key
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
REPO_INDEXER_ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;

/** Starts the real Gitea, with HTTPS and SSH on loopback. Its admin is `acme`, who owns the repos. */
export async function startGitea() {
  const folder = scratchFolder("gitea");
  const [port, sshPort] = [await getPort({ host: "127.0.0.1" }), await getPort({ host: "127.0.0.1" })];
  const url = `https://127.0.0.1:${port}`;
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, USER: process.env.USER ?? "root" } };
  const program = [process.env.GITEA, "-c", join(folder, "app.ini")];
  const run = (command, ...args) => promisify(execFile)(command, args, options);
  const cli = (words) => run(...program, ...words.split(" "));
  writeFileSync(join(folder, "app.ini"), settings(folder, url, port, sshPort));
  await Promise.all([
    cli("cert --host 127.0.0.1 --ca --ecdsa-curve P256"),
    ...["host-key", "client-key"].map((name) => run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", name)),
    cli("migrate"),
  ]);
  await cli(`admin user create --admin --username acme --password ${GITEA_PASSWORD} --email acme@example.test`);
  const certificate = join(folder, "cert.pem");
  process.env.GIT_SSL_CAINFO = certificate;
  setDefaultCACertificates([...getCACertificates(), readFileSync(certificate, "utf8")]);
  const child = spawn(program[0], [...program.slice(1), "web"], { ...options, stdio: "ignore" });
  process.once("exit", () => child.kill("SIGKILL"));
  await until(() => fetch(`${url}/api/healthz`).catch(() => false));

  const tokens = {};
  /** Calls the API as a user, with a line such as `GET /user`. */
  async function api(login, line, body, authorization = `token ${tokens[login]}`) {
    const [method, path] = line.split(" ");
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${line}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  async function addToken(login, scopes = ["all"]) {
    const basic = `Basic ${btoa(`${login}:${GITEA_PASSWORD}`)}`;
    return (await api(login, `POST /users/${login}/tokens`, { name: crypto.randomUUID(), scopes }, basic)).sha1;
  }
  tokens.acme = await addToken("acme");

  return {
    url,
    sshUrl: `ssh://git@127.0.0.1:${sshPort}`,
    sshKey: join(folder, "client-key"),
    /** What a server needs to trust the certificate. */
    env: { NODE_EXTRA_CA_CERTS: certificate, GIT_SSL_CAINFO: certificate },
    api,
    addToken,
    async addUser(username) {
      const user = {
        username,
        email: `${username}@example.test`,
        password: GITEA_PASSWORD,
        must_change_password: false,
      };
      await api("acme", "POST /admin/users", user);
      tokens[username] = await addToken(username);
    },
    /** `roles` maps logins to `read`, `write` or `admin`. In the result, `clone` is a checkout to push from. */
    async addRepo(name, files, roles, owner = "acme") {
      await api("acme", owner === "acme" ? "POST /user/repos" : `POST /orgs/${owner}/repos`, {
        name,
        private: true,
        default_branch: "main",
      });
      const path = `/repos/${owner}/${name}`;
      for (const [login, permission] of Object.entries(roles))
        await api("acme", `PUT ${path}/collaborators/${login}`, { permission });
      const repo = { url: `${url}/${owner}/${name}.git`, path };
      if (!files) return repo;
      const clone = createRepo(files);
      git(clone, "remote", "add", "origin", repo.url.replace("//", `//acme:${tokens.acme}@`));

      git(clone, "push", "-q", "origin", "main");
      // Gitea takes a moment to notice that a repo is no longer empty.
      await until(async () => !(await api("acme", `GET ${path}`)).empty);
      return { ...repo, clone };
    },
    async stop() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
  };
}
