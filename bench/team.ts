import { heldStep, startScript } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";
import { timeInterfaces } from "./interfaces.ts";
import { untilIdle } from "./processes.ts";
import { type Benchmark, compareSizes, gaps, median, quickSteps, timeOnce } from "./report.ts";

const USUAL_PEOPLE = 10;
const SECRET = "trigger-secret-1234";
const QUESTION = call("ask_user", { question: "Which one?" });

/** Starts a team in which everyone has a budget, is in a group of five that has one, and has a question to answer. */
async function startTeam(people: number) {
  const alerts = { secretEnv: "HOOK_SECRET", as: "person0", text: "Find the cause.", maxPerHour: 10_000 };
  const world = await startWorld({
    env: { HOOK_SECRET: SECRET },
    config: { triggers: { alerts }, api: { requestsPerMinute: 100_000 } },
  });
  const { server, admin } = world;
  const members = [];
  for (let index = 0; index < people; index++) {
    const person = await server.addUser(`person${index}`);
    await admin.call("budgets.set", { budget: `person:${person.name}`, monthUsd: 100 });
    if (members.push(person) % 5 === 0) {
      const name = `group${index}`;
      await admin.call("groups.set", { name, members: members.slice(-5).map((member) => member.name) });
      await admin.call("budgets.set", { budget: `group:${name}`, monthUsd: 300 });
    }
    await startScript(world, person, {}, QUESTION, "Done.");
  }
  await until(async () => (await admin.call("approvals.list")).approvals.length === people);
  return { ...world, person: members[0] };
}

async function timeQuestion(world) {
  const [asking, answered] = [heldStep(QUESTION), heldStep("Done.")];
  const { id } = await startScript(world, world.person, {}, asking.step, answered.step);
  await asking.reached;
  const stream = await world.person.request(`/api/runs/${id}/stream`);
  const [shown, approval] = await timeOnce(async () => {
    asking.open();
    for await (const text of stream.body.pipeThrough(new TextDecoderStream()))
      if (text.includes("approval_requested")) return /"approval":"(\w+)"/.exec(text)[1];
  });
  const began = performance.now();
  await world.person.call("approvals.answer", { id: approval, text: "The first" });
  const { at } = await answered.reached;
  answered.open();
  await world.admin.ended(id);
  return { "From the model's question to the run's page": shown, "From its answer to the model": at - began };
}

/** Sends one payload for every five people at once. Each lists as many alerts as there are people. */
async function timeTriggers({ server, model, admin }, people: number) {
  const began = performance.now();
  async function fire() {
    const { text, requests } = model.script("Done.");
    const alerts = Array.from({ length: people }, (_, index) => ({ host: `db${index}`, summary: "Full. ".repeat(30) }));
    const init = { method: "POST", body: JSON.stringify({ text, alerts }) };
    const { run } = await (await server.as(SECRET).request("/api/triggers/alerts", init)).json();
    const accepted = performance.now() - began;
    await admin.ended(run);
    return { accepted, started: requests[0].at - began };
  }
  const times = await Promise.all(Array.from({ length: people / 5 }, fire));
  return {
    "A burst of triggers, until the last is accepted": Math.max(...times.map(({ accepted }) => accepted)),
    "The same, until the last reaches the model": Math.max(...times.map(({ started }) => started)),
  };
}

/** Times budgets, the inbox, questions and triggers. */
export const team: Benchmark = async function* () {
  const teams = {
    [USUAL_PEOPLE]: await startTeam(USUAL_PEOPLE),
    [USUAL_PEOPLE * 10]: await startTeam(USUAL_PEOPLE * 10),
  };

  async function takeTimings(people: number) {
    const world = teams[people];
    const { server, person } = world;
    await untilIdle(process.pid);
    const { id, requests } = await startScript(world, person, { repo: "app" }, ...quickSteps(20), "Done.");
    await person.ended(id);
    return {
      "A step under three budgets": median(gaps(requests.map(({ at }) => at))),
      ...(await timeInterfaces(server, { line: "budgets list", page: "/costs", shows: `person${people - 1}` })),
      ...(await timeInterfaces(server, { line: "inbox show", page: "/inbox", shows: "Which one?" })),
      ...(await timeQuestion(world)),
      ...(await timeTriggers(world, people)),
    };
  }

  yield* compareSizes(USUAL_PEOPLE, (people) => `${people} people`, takeTimings);
  for (const { stop } of Object.values(teams)) await stop();
};
