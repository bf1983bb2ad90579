import { startWorld } from "#e2e/support/world.ts";
import { type Benchmark, median, quickSteps, timeRepeated } from "./report.ts";
import { HIGH_LIMITS, wideProvider } from "./work.ts";

const WINDOW = 50;

/** Times the late steps of a 1,000-step run, then compares reading it on each surface with reading a 100-step run. */
export const longRun: Benchmark = async function* () {
  const world = await startWorld({
    config: ({ model }) => ({ ...HIGH_LIMITS, providers: { wide: wideProvider(model.url) } }),
  });
  const { admin, server } = world;
  const play = (steps: number) => world.play({ repo: "app", model: "wide/m" }, ...quickSteps(steps), "Done.");
  const [short, long] = [await play(100), await play(1000)];
  if (long.run.reply !== "Done.") throw new Error(`The long run ended early: ${long.run.error ?? long.run.reply}`);

  // This spans the gate's decision to the tool's result, so it covers the first database commit and the command.
  const at = (type: string) => long.events.filter((event) => event.type === type).map((event) => Date.parse(event.at));
  const [calls, results] = [at("tool_call"), at("tool_result")];
  const mean = (from: number) =>
    results.slice(from, from + WINDOW).reduce((sum, end, index) => sum + end - calls[from + index], 0) / WINDOW;
  yield {
    measure: "Time in the gate and the record, steps 950 to 1,000",
    unit: "ms",
    ours: mean(1000 - WINDOW),
    peer: mean(10),
    peerName: "steps 10 to 60",
  };

  const mcp = (id: string) =>
    admin.request("/api/mcp", {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "runs_events", arguments: { id } },
      }),
    });
  const body = async (pending: Promise<Response>) => {
    const response = await pending;
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
    return response.text();
  };
  const surfaces = {
    "`runs events` by HTTP": ({ id }) => body(admin.post("runs.events", { id })),
    "`runs events` by MCP": ({ id }) => body(mcp(id)),
    "`runs events` in chat": ({ id }) => admin.call("ask", { text: `runs events ${id}` }),
    "`runs events` in the CLI": ({ id }) => server.cli(["runs", "events", id]),
    "The run page": ({ id }) => body(admin.request(`/runs/${id}`)),
    "A follow-up, answered": ({ thread }) =>
      admin.ask({ text: world.model.script("Yes.").text, thread, model: "wide/m" }),
  };
  for (const [name, use] of Object.entries(surfaces)) {
    const time = async ({ run }) => median(await timeRepeated(5, () => use(run)));
    yield {
      measure: `${name}, 1,000 steps`,
      unit: "ms",
      peer: await time(short),
      ours: await time(long),
      peerName: "100 steps",
    };
  }
  await world.stop();
};
