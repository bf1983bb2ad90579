import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { createAuthority, issueCertificate } from "#machine/egress/authority.ts";
import { scratchFolder } from "./files.ts";
import { startSite } from "./sites.ts";

const LOGIN = "me:p@ss";
const CHALLENGE = 'HTTP/1.1 407 Sign in\r\nProxy-Authenticate: Basic realm="test"\r\nConnection: close\r\n\r\n';

/**
 * Starts a proxy that needs a login, and is the only way to the stand-ins that it publishes: their names resolve
 * nowhere. Like a company's, it tunnels only to port 443.
 */
export async function startCompanyProxy() {
  const authority = await createAuthority();
  const authorityFile = join(scratchFolder("proxy"), "ca.pem");
  writeFileSync(authorityFile, authority.cert);
  const fronts = new Map();
  /** The target of every request, including those that were refused. */
  const asked = [];
  const splice = (socket, port) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});

  const site = await startSite((request, response) => {
    asked.push(request.url);
    response.writeHead(403).end();
  });
  site.server.on("connect", ({ url, headers }, socket) => {
    asked.push(url);
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== `Basic ${btoa(LOGIN)}`) return socket.end(CHALLENGE);
    if (!fronts.has(url)) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(socket, fronts.get(url).address().port);
  });
  const url = `http://${LOGIN.replace("@", "%40")}@${site.host}`;

  return {
    asked,
    authorityFile,
    variables: { HTTPS_PROXY: url, HTTP_PROXY: url },
    /** Serves a local stand-in as `https://<host>`, and returns that address. */
    async publish(host, localUrl) {
      const front = createServer(await issueCertificate(authority, host), (socket) =>
        splice(socket, new URL(localUrl).port),
      );
      await once(front.listen(0, "127.0.0.1"), "listening");
      fronts.set(`${host}:443`, front);
      return `https://${host}`;
    },
    close() {
      for (const server of [site, ...fronts.values()]) server.close();
    },
  };
}
