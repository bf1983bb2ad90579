// These tests break Slack and kill the server, so they have a world of their own.
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { until } from "../support/server.ts";
import { Slack } from "../support/slack.ts";
import { startWorld } from "../support/world.ts";

let slack;
let world;

beforeAll(async () => {
  slack = await new Slack().start("http");
  world = await startWorld({ env: slack.env });
  slack.serverUrl = world.server.url;
});
afterEach(() => expect(slack.limitViolations).toEqual([]));
afterAll(async () => {
  await world?.stop();
  slack.close();
});

const statusWith = async (token) => (await world.server.as(token).post("runs.list", {})).status;

test("a command's answer outlasts a moment of trouble at Slack", async () => {
  const { asker, channel } = slack.room("hiccup");
  const troubles = ["down", "429"];
  slack.injectFailure = (method) => (method === "chat.postEphemeral" ? troubles.shift() : undefined);
  expect(await statusWith(await slack.tokenOf(asker, channel))).toBe(200);
  expect(troubles).toEqual([]);
});

test("a long reply arrives once and in order, through a 429 and a crash, and retries start nothing twice", async () => {
  const { asker, other, channel } = slack.room("long");
  const leaver = await slack.tokenOf(other, channel);
  const prose = Array.from({ length: 60 }, (_, n) => `Paragraph P${n} ${"word ".repeat(12)}`).join("\n\n");
  const code = Array.from({ length: 300 }, (_, n) => `if (a < L${n} && b) { run(the, line); }`).join("\n");
  const reply = `<!channel> @here\n\n${prose}\n\n\`\`\`js\n${code}\n\`\`\`\n\nThe end.`;
  expect(reply.length).toBeGreaterThan(15_000);
  const troubles = [undefined, undefined, "429", undefined, "lose"];
  slack.injectFailure = (method, given) =>
    method === "chat.postMessage" && given.channel === channel ? troubles.shift() : undefined;
  const asked = await slack.say(asker, channel, `<@UBOT> ${world.model.script({ text: reply }).text}`);
  await until(() => troubles.length === 0);

  // This one is acknowledged and, with Slack down, cannot be handled before the crash.
  slack.injectFailure = () => "down";
  const pending = await slack.say(asker, channel, `<@UBOT> ${world.model.script({ text: "Kept." }).text}`);
  await world.server.stop("SIGKILL");
  slack.injectFailure = () => undefined;
  slack.users.get(other).deleted = true;
  await world.server.start();
  await slack.emit({ ...asked, type: "app_mention" }, { retry: 1 });
  const unseen = slack.write(asker, channel, `<@UBOT> ${world.model.script({ text: "New." }).text}`);
  await slack.emit(unseen, { retry: 2 });

  await Promise.all([slack.shows(asked, "The end."), slack.shows(pending, "Kept."), slack.shows(unseen, "New.")]);
  await slack.shows(asked, "Succeeded");
  const parts = slack
    .repliesTo(asked)
    .slice(1)
    .map(({ text }) => text);
  expect(parts.join("\n").match(/\b[PL]\d+/g)).toEqual(reply.match(/\b[PL]\d+/g));
  for (const part of parts) expect(part.split("```").length % 2).toBe(1);
  expect(parts.join()).not.toMatch(/<[!@]/);
  expect(parts[0]).toContain("&lt;!channel&gt;");
  expect((await world.admin.call("runs.list")).runs).toHaveLength(3);
  // No event said that they left while the server was down.
  await until(async () => (await statusWith(leaver)) === 401);
});
