import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createRepo, git, scratchFolder } from "./files.ts";
import { gitPassword, serveRepos } from "./git-http.ts";

const sha256 = (content) => createHash("sha256").update(content).digest("hex");

/** Starts a plain git host with Git LFS. One token opens every repo, and a public one can be read without it. */
export async function startGitHost() {
  const root = scratchFolder("host");
  const repos = new Map();
  const host = {
    token: "host-token-5f1d0c",
    /** The repos that were asked for with the token. */
    askedWithToken: new Set(),
    /** The content of each LFS object, by its id. */
    lfs: new Map(),
    refusesUploads: false,
    /** Stores an LFS object, and returns the pointer file for it. */
    addLfsObject(content) {
      host.lfs.set(sha256(content), Buffer.from(content));
      return `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(content)}\nsize ${content.length}\n`;
    },
    /** In the result, `clone` is a checkout to push from, and `folder` is the bare repo. */
    addRepo(name, files, { isPublic = false } = {}) {
      const clone = createRepo(files);
      const folder = join(root, `${name}.git`);
      git(root, "clone", "-q", "--bare", clone, folder);
      git(clone, "remote", "add", "origin", folder);
      repos.set(name, { isPublic });
      return { clone, folder, url: `${url}/${name}.git`, head: git(clone, "rev-parse", "HEAD") };
    },
    close: () => server.close().closeAllConnections(),
  };

  function serveLfs(request, response, body, base) {
    const send = (status, json) =>
      response.writeHead(status, { "content-type": "application/vnd.git-lfs+json" }).end(JSON.stringify(json));
    const id = request.url.split("/").at(-1);
    if (request.method === "GET") return host.lfs.has(id) ? response.end(host.lfs.get(id)) : send(404, {});
    if (request.method === "PUT") return send(sha256(body) === id && host.lfs.set(id, body) ? 200 : 422, {});
    if (id !== "batch") return send(404, {});
    const { operation, objects } = JSON.parse(body);
    if (operation === "upload" && host.refusesUploads) return send(507, { message: "Over the LFS quota" });
    const answer = ({ oid, size }) => {
      if (host.lfs.has(oid) === (operation === "download"))
        return { oid, size, actions: { [operation]: { href: `${base}/info/lfs/objects/${oid}` } } };
      return operation === "upload" ? { oid, size } : { oid, size, error: { code: 404, message: "No such object" } };
    };
    send(200, { objects: objects.map(answer) });
  }

  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const [, name, rest] = /^\/([\w-]+)\.git(.*)/.exec(request.url) ?? [];
    const hasToken = gitPassword(request) === host.token;
    if (hasToken) host.askedWithToken.add(name);
    if (!repos.has(name) || !(hasToken || (repos.get(name).isPublic && rest.includes("upload-pack"))))
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    if (rest.startsWith("/info/lfs/")) return serveLfs(request, response, body, `${url}/${name}.git`);
    return serveRepos(root, request, response, new URL(request.url, url), body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return host;
}

/** Commits and pushes submodules, given as `{ path: [url, commit] }`. */
export function addSubmodules({ clone }, submodules) {
  for (const [path, [url, commit]] of Object.entries(submodules)) {
    git(clone, "config", "--file", ".gitmodules", `submodule.${path}.path`, path);
    git(clone, "config", "--file", ".gitmodules", `submodule.${path}.url`, url);
    git(clone, "update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  }
  git(clone, "add", ".gitmodules");
  git(clone, "commit", "-qm", "Add submodules");
  git(clone, "push", "-q", "origin", "main");
  return git(clone, "rev-parse", "HEAD");
}
