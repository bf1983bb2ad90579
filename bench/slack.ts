import { until } from "#e2e/support/server.ts";
import { Slack } from "#e2e/support/slack.ts";
import { startWorld } from "#e2e/support/world.ts";
import { type Benchmark, median, quickSteps, timeRepeated } from "./report.ts";

/** This is kept low to stay within Slack's rate limits, which the stand-in enforces. */
const ROUNDS = 3;
const PARAGRAPH = `A **finding** in \`src/sum.js\`, with [a link](https://example.test/a). ${"Plain words. ".repeat(17)}\n\n`;

async function medianOf(takeTimings: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < ROUNDS) times.push(await takeTimings());
  return median(times);
}

/** Times a signed event until the bot's call to Slack. The figures include the one-second gap between posts. */
export const slackBot: Benchmark = async function* () {
  const slack = await new Slack().start("http");
  slack.pageSize = 200;
  const world = await startWorld({ env: slack.env });
  slack.serverUrl = world.server.url;
  const asker = slack.addUser("ada");
  const room = () => slack.addChannel(`room-${slack.channels.size}`, [asker]);
  const lastCall = new Map<string, number>();
  slack.injectFailure = (method, { channel }) => void lastCall.set(`${method} ${channel}`, performance.now());

  async function reply(text: string): Promise<number> {
    const [channel, script] = [room(), world.model.script(`${text}The end.`)];
    const from = performance.now();
    await slack.shows(await slack.say(asker, channel, `<@UBOT> ${script.text}`), "The end.");
    return lastCall.get(`chat.postMessage ${channel}`) - from;
  }

  async function history(length: number): Promise<number> {
    const channel = room();
    const thread_ts = slack.write(asker, channel, "It fails.").ts;
    for (let count = 1; count < length; count++) slack.write(asker, channel, PARAGRAPH, { thread_ts });
    const asked = Promise.withResolvers<number>();
    const { text } = world.model.script(() => asked.resolve(performance.now()) ?? { text: "Seen." });
    const from = performance.now();
    await slack.say(asker, channel, `<@UBOT> ${text}`, { thread_ts });
    return (await asked.promise) - from;
  }

  async function command(runId: string): Promise<number> {
    const channel = room();
    const from = performance.now();
    const { ts } = await slack.say(asker, channel, `<@UBOT> runs events ${runId}`);
    await until(() => lastCall.has(`chat.postEphemeral ${channel}`));
    // A thread's messages are handled in order, so once this is answered the whole result has been sent.
    await slack.shows(await slack.say(asker, channel, "<@UBOT> config show", { thread_ts: ts }), "Effective");
    if (!slack.ephemerals.some((message) => message.channel === channel && message.text.includes("echo step 0")))
      throw new Error("The run's events were not sent.");
    return lastCall.get(`chat.postEphemeral ${channel}`) - from;
  }

  await reply("");
  // Until she is admitted, she cannot see runs in a repo that is not her channel's.
  await world.admin.call("users.admit", { name: "ada" });
  const chatter = room();
  yield {
    measure: "Slack event to acknowledgement",
    unit: "ms",
    ours: median(await timeRepeated(50, () => slack.emit(slack.write(asker, chatter, "Thanks", { thread_ts: "1.0" })))),
    peer: median(await timeRepeated(50, () => world.admin.call("help"))),
    peerName: "`help` by HTTP",
  };
  yield {
    measure: "Slack event to reply",
    unit: "ms",
    ours: await medianOf(() => reply("")),
    peer: median(await timeRepeated(ROUNDS, () => world.admin.ask({ text: world.model.script("Yes.").text }))),
    peerName: "`ask` by HTTP",
  };

  const runOf = async (steps: number) =>
    (await world.play({ repo: "app", channel: "pi" }, ...quickSteps(steps), "Done.")).run.id;
  const runs = new Map([
    [20, await runOf(20)],
    [200, await runOf(200)],
  ]);
  const sized = [
    [
      "Slack event to the end of a reply",
      3000,
      "characters",
      (size) => reply(PARAGRAPH.repeat(size / PARAGRAPH.length)),
    ],
    ["Slack event to the model, in a thread", 50, "messages", history],
    ["Slack event to the end of `runs events`", 20, "steps", (size) => command(runs.get(size))],
  ] as const;
  for (const [measure, usual, noun, time] of sized)
    yield {
      measure: `${measure}, ${(usual * 10).toLocaleString("en-US")} ${noun}`,
      unit: "ms",
      peer: await medianOf(() => time(usual)),
      ours: await medianOf(() => time(usual * 10)),
      peerName: `${usual.toLocaleString("en-US")} ${noun}`,
    };
  await world.stop();
  slack.close();
};
