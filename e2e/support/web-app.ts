// A small web app for the tests of the browser and of previews.
import { realpathSync } from "node:fs";
import { request } from "node:http";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";

const SERVER = `import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
const started = String(Math.random());
createServer(async (request, response) => {
  if (request.url === "/") return response.setHeader("content-type", "text/html").end(readFileSync("index.html"));
  if (request.url === "/switch") return response.writeHead(101, { connection: "upgrade", upgrade: "other" }).end();
  const uses = (request.socket.uses = (request.socket.uses ?? 0) + 1);
  if (request.url === "/fresh" && uses > 1) return request.socket.destroy();
  if (request.url === "/slow") await new Promise((resolve) => setTimeout(resolve, 1500));
  if (request.url === "/module") return response.end("x".repeat(2000));
  let body = "";
  for await (const chunk of request) body += chunk;
  response.setHeader("set-cookie", "app=1; Domain=localhost; Path=/");
  response.setHeader("x-accel-redirect", "/internal");
  response.end(JSON.stringify({ started, uses, body, headers: request.headers }));
})
  .on("upgrade", ({ headers }, socket) => {
    const accept = hash("sha1", headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", "base64");
    socket.on("error", () => {});
    socket.write("HTTP/1.1 101 OK\\r\\nupgrade: websocket\\r\\nconnection: upgrade\\r\\nsec-websocket-accept: " + accept + "\\r\\n\\r\\n");
    socket.once("data", () => socket.write(Buffer.from([0x81, 4, ...Buffer.from("pong")])));
  })
  .listen(process.argv[2], "localhost");
`;

const PAGE = `<!doctype html><title>Shop</title><h1>Old title</h1>
<input aria-label="Name"><button>Greet</button><p id="greeting"></p><p id="socket"></p>
<script>
  document.querySelector("button").onclick = () => {
    greeting.textContent = "Hello, " + document.querySelector("input").value;
    console.error("no cart");
  };
  const live = new WebSocket("ws://" + location.host + "/");
  live.onopen = () => live.send("ping");
  live.onmessage = ({ data }) => (socket.textContent = "Socket says " + data);
</script>`;

/** The repo's files. Its service listens on port 4100. */
export const WEB_APP = {
  "server.mjs": SERVER,
  "index.html": PAGE,
  ".switchboard.yaml": "environment:\n  services:\n    web: { command: node server.mjs 4100, port: 4100 }\n",
};

/** Sandbox settings that lend the suite's own Chromium, so that no test installs another. */
export function withOwnChromium() {
  const installed = dirname(dirname(realpathSync(process.env.CHROMIUM)));
  return { base: "host", toolchains: installed.startsWith("/usr") ? [] : [installed] };
}

/** Sends a request for a preview's host to a node, as a reverse proxy would. */
export function visit(node, url, { method, headers, body } = {}) {
  const { host, pathname, search } = new URL(url);
  return new Promise((resolve, reject) =>
    request(node.url + pathname + search, { method, headers: { host, ...headers } }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    )
      .on("error", reject)
      .end(body),
  );
}
