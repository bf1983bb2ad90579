import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";

/** Returns the password that git has sent. */
export const gitPassword = ({ headers }) =>
  String(Buffer.from(headers.authorization?.slice(6) ?? "", "base64")).split(":")[1];

/** Answers a request from git with `git http-backend`, for the bare repos under `root`. */
export async function serveRepos(root, request, response, address, body) {
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "app",
    REQUEST_METHOD: request.method,
    PATH_INFO: address.pathname,
    QUERY_STRING: address.search.slice(1),
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: request.headers["git-protocol"],
  };
  const backend = spawn("git", ["http-backend"], { env });
  backend.stdin.on("error", () => {}).end(body);
  const output = await buffer(backend.stdout);
  const split = output.indexOf("\r\n\r\n");
  const lines = output.toString("latin1", 0, split).split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}
