// Local stand-ins for the network services that a sandbox can reach.
import { execFileSync, spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { git, scratchFolder, writeFiles } from "./files.ts";

/** Starts a web server that records its requests. It serves HTTPS if `tls` gives a key and a certificate. */
export async function startSite(handle = (_request, response) => response.end("hello"), tls = undefined) {
  const requests = [];
  const server = (tls ? createSecureServer(tls) : createServer()).on("request", (request, response) => {
    requests.push(request);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const close = () => server.close().closeAllConnections();
  return {
    server,
    requests,
    port,
    host: `127.0.0.1:${port}`,
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    close,
  };
}

/** Starts an npm registry that serves version 1.0.0 of each named package. */
export async function startRegistry(names, tls = undefined) {
  const tarballs = new Map(
    names.map((name) => {
      const folder = scratchFolder("package");
      writeFiles(folder, {
        "package/package.json": JSON.stringify({ name, version: "1.0.0" }),
        "package/index.js": `module.exports = "${name} works";`,
      });
      return [name, execFileSync("tar", ["-cz", "package"], { cwd: folder })];
    }),
  );
  const dist = (name) => ({
    tarball: `${site.url}/${name}/-/${name}-1.0.0.tgz`,
    integrity: `sha512-${hash("sha512", tarballs.get(name), "base64")}`,
  });
  const site = await startSite(({ url }, response) => {
    const name = url.split("/")[1];
    if (!tarballs.has(name)) return response.writeHead(404).end("{}");
    if (url.endsWith(".tgz")) return response.end(tarballs.get(name));
    const versions = { "1.0.0": { name, version: "1.0.0", dist: dist(name) } };
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
  }, tls);
  /** Returns the files of a project that depends on one package. */
  const project = (name) => {
    const root = { name: "app", dependencies: { [name]: "1.0.0" } };
    const { tarball: resolved, integrity } = dist(name);
    const packages = { "": root, [`node_modules/${name}`]: { version: "1.0.0", resolved, integrity } };
    return {
      "package.json": JSON.stringify(root),
      "package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages }),
    };
  };
  return { ...site, project };
}

/** Serves a bare copy of `source` with `git http-backend`, and requires the token. */
export async function startPrivateGit(source, token) {
  const folder = `${scratchFolder("private")}/app.git`;
  git(source, "clone", "-q", "--bare", ".", folder);
  const site = await startSite(async (request, response) => {
    const login = Buffer.from(request.headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
    if (!login.endsWith(`:${token}`)) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const { pathname, search } = new URL(request.url, site.url);
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: dirname(folder),
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "test",
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const child = spawn("git", ["http-backend"], { env });
    request.pipe(child.stdin.on("error", () => {}));
    const output = await buffer(child.stdout);
    const end = output.indexOf("\r\n\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      output
        .toString("latin1", 0, end)
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
  return { ...site, folder, repoUrl: `${site.url}/app.git` };
}
