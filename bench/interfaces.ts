import { connectMcp } from "#e2e/support/surfaces.ts";
import { timeOnce } from "./report.ts";

interface Request {
  /** The command as it is typed, such as `runs diff run_1`. */
  line: string;
  /** The same arguments for HTTP and MCP. */
  input?: Record<string, unknown>;
  /** The page that shows the same thing. It is timed until the server has sent it. */
  page?: string;
  /** Every result must contain this text. */
  shows: string;
}

/** Runs a command once through each interface, and returns the times by their names. */
export async function timeInterfaces(server, { line, input, page, shows }: Request): Promise<Record<string, number>> {
  const { admin } = server;
  const words = line.split(" ");
  const name = words.slice(0, 2);
  const mcp = await connectMcp(server, server.token);
  const interfaces = {
    "by HTTP": () => admin.call(name.join("."), input),
    "by MCP": () => mcp.callTool({ name: name.join("_"), arguments: input ?? {} }),
    "in chat": () => admin.ask({ text: line }),
    "in the CLI": () => server.cli(words),
    ...(page && { "as a page": async () => (await admin.request(page)).text() }),
  };
  const times = {};
  for (const [where, send] of Object.entries(interfaces)) {
    const measure = `\`${name.join(" ")}\` ${where}`;
    const [ms, result] = await timeOnce(send);
    const text = JSON.stringify(result);
    if (!text.includes(shows)) throw new Error(`${measure} does not show "${shows}": ${text.slice(0, 500)}`);
    times[measure] = ms;
  }
  await mcp.close();
  return times;
}
