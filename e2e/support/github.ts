import { createHmac, createVerify, generateKeyPairSync, hash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createRepo, git, scratchFolder } from "./files.ts";
import { gitPassword, serveRepos } from "./git-http.ts";
import { paged, restRoutes } from "./github-rest.ts";

const WEBHOOK_SECRET = "a secret with spaces";

/** The permission that GitHub asks for, by the path of a request. */
const NEEDS = {
  checks: /\/check-(runs|suites)$/,
  statuses: /\/status$/,
  actions: /\/actions\//,
  pull_requests: /\/pulls\b/,
  issues: /\/issues\b/,
  contents: /\/contents\b/,
};

/** Starts a fake GitHub Enterprise server with one App. Its repos are real, and `git http-backend` serves them. */
export async function startGitHub() {
  const root = scratchFolder("github");
  const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const repos = new Map();
  /** Maps each installation token to the repo that it can access. */
  const tokens = new Map();
  /** Maps each personal token to its `permissions`, its `scopes` if it is a classic one, and whether its owner may `push`. */
  const personalTokens = new Map();
  const users = new Map();
  const requests = [];
  const interceptors = [];

  function isApp(jwt = "") {
    const [head, claims, signature = ""] = jwt.split(".");
    return createVerify("RSA-SHA256").update(`${head}.${claims}`).verify(keys.publicKey, signature, "base64url");
  }

  function allows(token, permission, level) {
    const { permissions } = personalTokens.get(token) ?? github;
    return [level, "write"].includes(permissions[permission]);
  }

  async function serveGit(request, response, address, repo, body) {
    const token = gitPassword(request);
    if (!repo || tokens.get(token) !== repo.name) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    if (address.href.includes("git-receive-pack") && !allows(token, "contents", "write"))
      return response.writeHead(403).end("Write access to repository not granted.");
    for (const pull of repo.pulls) pull.sync();
    return serveRepos(root, request, response, address, body);
  }

  function handleApi(line, address, token, body) {
    const repoName = /\/repos\/(\w+\/\w+)/.exec(line)?.[1] ?? /repo:(\S+)/.exec(address.searchParams.get("q"))?.[1];
    if (line.endsWith("/installation") || line.includes(" /app/")) {
      if (!isApp(token)) return { status: 401, json: { message: "A JSON web token could not be decoded" } };
      if (repoName) return repos.has(repoName) && { json: { id: 7, permissions: github.permissions } };
      if (line.endsWith("/deliveries")) return paged(address, github.deliveries);
      if (line.endsWith("/attempts")) return { status: 202, json: {} };
      const minted = `ghs_${randomUUID()}`;
      tokens.set(minted, `acme/${body.repositories}`);
      return { status: 201, json: { token: minted, expires_at: new Date(Date.now() + 3600_000) } };
    }
    if (!tokens.has(token)) return { status: 401, json: { message: "Bad credentials" } };
    const personal = personalTokens.get(token);
    const account = line === "GET /user" ? personal?.owner : users.get(/^GET \/users\/(.+)/.exec(line)?.[1]);
    if (account) return { json: account };
    if (line === "POST /graphql") return repos.get(tokens.get(token)).graphql(body);
    if (tokens.get(token) !== repoName) return undefined;
    const needed = Object.keys(NEEDS).find((permission) => NEEDS[permission].test(line));
    const level = line.startsWith("GET") ? "read" : "write";
    if (needed && !allows(token, needed, level)) {
      const message = `Resource not accessible by ${personal ? "personal access token" : "integration"}`;
      return { status: 403, json: { message }, headers: { "x-accepted-github-permissions": `${needed}=${level}` } };
    }
    if (personal && line === `GET /repos/${repoName}`) {
      const json = {
        id: repos.get(repoName).id,
        full_name: repoName,
        private: true,
        permissions: { push: personal.push },
      };
      return { json, headers: personal.scopes === undefined ? {} : { "x-oauth-scopes": personal.scopes } };
    }
    return repos.get(repoName).rest(line.replace(`/repos/${repoName}`, ""), address, body);
  }

  const server = createServer(async (request, response) => {
    const address = new URL(request.url, url);
    const bytes = await buffer(request);
    const [, name] = /^\/(\w+\/\w+)\.git\//.exec(address.pathname) ?? [];
    if (name) return serveGit(request, response, address, repos.get(name), bytes);
    if (address.pathname === "/logs")
      return response.end(github.logs.get(Number(address.searchParams.get("job"))) ?? github.log);

    const line = `${request.method} ${decodeURIComponent(address.pathname.replace(/^\/api(\/v3)?/, ""))}`;
    const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
    // Switchboard polls for these on a timer. Recording those requests would make tests depend on timing.
    if (!/^GET .*\/(deliveries|issues)$/.test(line)) requests.push({ line, body });
    const handleNormally = () => handleApi(line, address, request.headers.authorization?.split(" ")[1], body);
    const index = interceptors.findIndex(({ pattern }) => pattern.test(line));
    const result = await (index === -1 ? handleNormally() : interceptors.splice(index, 1)[0].handle(handleNormally));
    if (result?.hangUp) return request.socket.destroy();
    const { status = 200, json, headers } = result || { status: 404, json: { message: "Not Found" } };
    const text = JSON.stringify(json);
    const etag = request.method === "GET" && status === 200 && `"${hash("sha1", text + headers?.link)}"`;
    if (etag && etag === request.headers["if-none-match"]) {
      github.notModified++;
      return response.writeHead(304).end();
    }
    response.writeHead(status, { "content-type": "application/json", ...(etag && { etag }), ...headers }).end(text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const github = {
    url,
    requests,
    tokens,
    users,
    /** How many requests were answered with 304, which GitHub does not count against the rate limit. */
    notModified: 0,
    addUser: (login, id = 70_000 + users.size) => users.set(login, { id, login, type: "User" }).get(login),
    /** The App's permissions. */
    permissions: {
      ...{ contents: "write", issues: "write", pull_requests: "write", workflows: "write" },
      ...{ actions: "read", checks: "read", statuses: "read" },
    },
    /** Returns a personal token for one repo. Without `scopes` it is fine-grained, and so can never read checks. */
    addToken(name, { scopes, push = true, owner } = {}) {
      const token = `${scopes === undefined ? "github_pat" : "ghp"}_${randomUUID()}`;
      tokens.set(token, name);
      const permissions = { ...github.permissions, checks: scopes === undefined ? undefined : "read" };
      personalTokens.set(token, { scopes, push, permissions, owner });
      return token;
    },
    /** The App's webhook deliveries, newest first. */
    deliveries: [],
    /** The logs of Actions jobs, by id. */
    logs: new Map(),
    /** The log of every other job. */
    log: "",
    env: {
      GITHUB_API_URL: `${url}/api/v3`,
      GITHUB_APP_ID: "1",
      // The newlines are escaped, as they often are in an environment variable.
      GITHUB_APP_PRIVATE_KEY: keys.privateKey.export({ type: "pkcs1", format: "pem" }).replaceAll("\n", "\\n"),
      GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
    },
    /** In the result, `clone` is a checkout to push from, and `folder` is the bare repo. */
    addRepo(name, files, branch = "main") {
      const clone = createRepo(files, branch);
      const folder = join(root, `${name}.git`);
      git(root, "clone", "-q", "--bare", clone, folder);
      git(clone, "remote", "add", "origin", folder);
      const repo = { id: 100 + repos.size, name, folder, clone, url: `${url}/${name}.git`, web: `${url}/${name}` };
      repos.set(name, Object.assign(repo, restRoutes(repo, url, users)));
      return repo;
    },
    /** Intercepts the next request whose method and path match. `handle` receives the normal handler to call. */
    once: (pattern, handle) => void interceptors.push({ pattern, handle }),
    close: () => server.close().closeAllConnections(),
  };
  return github;
}

/** Sends a webhook as GitHub does. */
export async function deliver(server, event, payload, { secret = WEBHOOK_SECRET, asForm = false } = {}) {
  const json = JSON.stringify(payload);
  const body = asForm ? String(new URLSearchParams({ payload: json })) : json;
  const headers = {
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const response = await fetch(`${server.url}/api/github/webhook`, { method: "POST", headers, body });
  return { status: response.status, ...(await response.json()) };
}
