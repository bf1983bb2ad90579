import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { bash } from "#features/demo/scripted/script.ts";
import { MODEL_KEY } from "../support/model.ts";
import { startPostgres } from "../support/postgres.ts";
import { Switchboard, until } from "../support/server.ts";
import { buttonsOn, Slack, visibleText } from "../support/slack.ts";
import { startWorld } from "../support/world.ts";

// Two nodes on PostgreSQL. The first to start writes to Slack, and the stand-in sends events to the second.
let slack;
let postgres;
let world;
let second;
let asker;

beforeAll(async () => {
  [slack, postgres] = await Promise.all([new Slack().start("socket"), startPostgres()]);
  const env = { ...slack.env, DATABASE_URL: await postgres.createDatabase() };
  world = await startWorld({ env });
  await until(() => slack.sockets.clients.size === 1);
  second = await new Switchboard({ config: world.config, env: { MODEL_KEY, ...env } }).start();
  await until(() => slack.sockets.clients.size === 2);
  asker = slack.addUser("ada");
});
afterEach(() => expect(slack.limitViolations).toEqual([]));
afterAll(async () => {
  await Promise.all([second?.stop(), world?.stop()]);
  await postgres?.stop();
  slack.close();
});

test("twin events and a retry give one run each, and cards share the limit on edits", async () => {
  const asked = await Promise.all(
    ["a", "b", "c"].map((name) =>
      slack.say(asker, slack.addChannel(name, [asker]), `<@UBOT> ${world.model.script(`Answer ${name}.`).text}`),
    ),
  );
  await slack.emit(asked[0], { retry: 1 });
  for (const message of asked) await Promise.all([slack.shows(message, "Succeeded"), slack.shows(message, "Answer")]);
  expect(asked.map((message) => slack.repliesTo(message).length)).toEqual([2, 2, 2]);
  expect((await world.admin.call("runs.list")).runs).toHaveLength(3);
});

test("doctor checks both tokens, and names a missing scope", async () => {
  const checks = async () => (await world.admin.call("doctor")).checks.filter(({ name }) => name.startsWith("Slack"));
  expect(await checks()).toMatchObject([
    { ok: true, detail: "@switchboard in Acme" },
    { ok: true, detail: "by Socket Mode" },
  ]);
  const scopes = slack.scopes;
  slack.scopes = scopes.filter((scope) => scope !== "files:read");
  expect((await checks())[0]).toMatchObject({ ok: false, detail: "SLACK_BOT_TOKEN lacks files:read" });
  slack.scopes = scopes;
});

test("a connection that Slack closes is opened again, though the first tries are refused", async () => {
  const troubles = ["revoked", "down"];
  slack.injectFailure = (method) => (method === "apps.connections.open" ? troubles.shift() : undefined);
  const closing = [...slack.sockets.clients].at(-1);
  closing.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
  await until(() => slack.sockets.clients.size === 3);
  closing.close();
  await until(() => slack.sockets.clients.size === 2);
  expect(troubles).toEqual([]);
});

test("when the node that writes to Slack stops, another carries the card on, and its buttons work", async () => {
  const { text } = world.model.script({ text: "On and on. ".repeat(10_000), pauseMs: 200 }, bash("true"));
  const asked = await slack.say(asker, slack.addChannel("handover", [asker]), `<@UBOT> ${text}`);
  const card = await slack.shows(asked, "Running");
  await world.server.stop();

  await slack.press(asker, card, "stop");
  await until(() => !buttonsOn(card).some(({ action_id }) => action_id === "stop"));
  if (buttonsOn(card).length > 0) await slack.press(asker, card, "stop_now");
  await slack.shows(asked, "*Stopped* by ada");
  expect(slack.repliesTo(asked).filter((one) => visibleText(one).includes("Open the run"))).toEqual([card]);
});
