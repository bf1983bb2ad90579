import { request } from "undici";
import { harnesses, rounds } from "./options.ts";
import { cpuTimeOf } from "./processes.ts";
import { type Benchmark, gaps, median, timeOnce } from "./report.ts";
import { fetchRunToken } from "./run-token.ts";
import { commandSteps, startProjectWorld, timeSteps } from "./work.ts";

/** Steps with outputs of 1 KB are timed before and after those that grow the context to 3.2 MB, or 800,000 tokens. */
const [SETTLING, TIMED, GROWING] = [3, 20, 92];
const [SMALL, LARGE] = [SETTLING, SETTLING + TIMED + GROWING];

const workIn = (repo: string) => [
  ...commandSteps(repo, SETTLING + TIMED, [1]),
  ...commandSteps(repo, GROWING, [30]),
  ...commandSteps(repo, TIMED, [1]),
];

const timedFrom = (times: number[], from: number): number => median(times.slice(from, from + TIMED));

/**
 * Takes the place of a harness, and does none of its work. Returns each step's time in the proxy, the relay, the gate,
 * the record and the command.
 */
async function playHarness(world): Promise<number[]> {
  const token = await fetchRunToken(world, { repo: "project" });
  const post = async (url: string, key: string, body: Buffer | string) =>
    (await request(url, { method: "POST", body, headers: { "x-api-key": key, authorization: `Bearer ${key}` } })).body;
  let [response, inModel] = [{}, 0];
  const { text, requests } = world.model.script(({ at }) => {
    requests.length = 0;
    inModel = performance.now() - at;
    // The 300 events go in one write, since the time to send them one by one is the model's.
    return { ...response, pauseMs: undefined, usage: { input: 1 } };
  });
  const messages: object[] = [{ role: "user", content: text }];
  const times = [];
  for (const [index, step] of workIn(world.project).entries()) {
    response = step.response;
    const [{ tool, input }] = step.response.calls;
    const id = `call_${index}`;
    const body = Buffer.from(JSON.stringify({ model: "m", max_tokens: 1000, stream: true, messages }));
    const [ms, { output }] = await timeOnce(async () => {
      await (await post(`${world.server.url}/api/model/v1/messages`, token, body)).text();
      const call = JSON.stringify({ step: id, callId: id, tool, input });
      return (await post(`${world.server.url}/api/gate`, token, call)).json();
    });
    if (!step.isDone(output)) throw new Error(`Step ${index} was not done: ${output}`);
    times.push(ms - inModel);
    messages.push(
      {
        role: "assistant",
        content: [
          { type: "text", text: step.response.text },
          { type: "tool_use", id, name: tool, input },
        ],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: output }] },
    );
  }
  return times;
}

/** Compares a step at 800,000 tokens of context with the same step at about 10,000. */
export const longContext: Benchmark = async function* () {
  const world = await startProjectWorld();
  const row = (measure: string, results: number[][]) => ({
    measure: `${measure}, at 800,000 tokens`,
    unit: "ms",
    ours: results.map((times) => timedFrom(times, LARGE)),
    peer: results.map((times) => timedFrom(times, SMALL)),
    peerName: "at 10,000",
  });
  // The first round is left out, because its small steps would run on colder code than its large ones.
  const own = [];
  for (let round = 0; round <= rounds; round++) own.push(await playHarness(world));
  yield row("Our own time in a step", own.slice(1));

  for (const harness of harnesses) {
    await timeSteps(world.model, world.on(harness), commandSteps(world.project, 40, [1]));
    const [whole, cpu] = [[], []];
    for (let round = 0; round < rounds; round++) {
      const used = [];
      const readCpu = () => used.push(cpuTimeOf(world.server.pid));
      whole.push((await timeSteps(world.model, world.on(harness), workIn(world.project), readCpu)).steps);
      cpu.push(gaps(used));
    }
    yield row(`The server's CPU time in a step, ${harness}`, cpu);
    yield row(`The whole step, ${harness}`, whole);
  }
  await world.stop();
};
