import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, expect, test, vi } from "vitest";
import { startTracker } from "#e2e/support/mcp-servers.ts";
import { Connection, listOnce, listTools } from "./connection.ts";

// The stdio server here is the test's own program, so it needs no sandbox. The e2e tests run one in a real sandbox.
vi.mock("#machine/workspace/workspace.ts", () => ({
  sandboxOf: () => ({
    spawn({ argv: [program, ...args] }) {
      const child = spawn(program, args);
      return Object.assign(child, { exited: once(child, "exit").then(([exitCode]) => ({ exitCode, stderr: "" })) });
    },
  }),
}));

const TOKEN = "trk-51d0c7a9e3";
const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((step) => step())));

async function tracker(options) {
  const started = await startTracker(TOKEN, ["find"], options);
  cleanUps.push(started.close);
  return started;
}
const remote = (url) => ({ name: "tracker", type: "http", url, headers: { authorization: `Bearer ${TOKEN}` } });
const attempt = { signal: new AbortController().signal, onClose: (step) => cleanUps.push(step) };

function findTicket(server) {
  return new Connection({ attempt }, server).use(async (client) => {
    expect(await listTools(client)).toContainEqual(expect.objectContaining({ name: "find" }));
    return (await client.callTool({ name: "find", arguments: { id: 7 } })).content[0].text;
  });
}

test("a redirect is followed within the origin, and to no other", async () => {
  const moved = await tracker({ movedTo: "/mcp/" });
  expect(await findTicket(remote(moved.url))).toContain("Ticket 7");

  const other = await tracker();
  const leaving = await tracker({ movedTo: other.url });
  await expect(listOnce(remote(leaving.url))).rejects.toThrow(/redirect/i);
  expect(other.requests).toEqual([]);
});

test("a server that speaks only the 2026 revision works over HTTP", async () => {
  expect(await findTicket(remote((await tracker({ legacy: "reject" })).url))).toContain("Ticket 7");
});

test("a server that speaks only the 2026 revision works over stdio", async () => {
  const source = `
    import { McpServer } from "@modelcontextprotocol/server";
    import { serveStdio } from "@modelcontextprotocol/server/stdio";
    serveStdio(() => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("find", {}, () => ({ content: [{ type: "text", text: "Found" }] }));
      return server;
    }, { legacy: "reject" });`;
  const argv = [process.execPath, "--input-type=module", "-e", source];
  expect(await findTicket({ name: "new", type: "stdio", argv })).toBe("Found");
}, 60_000);
