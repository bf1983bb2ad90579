import { chromium, type Page } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";
import { provide } from "../bin/setup/programs.js";
import { manyRuns, open, seed } from "./dashboard.ts";
import { alternatingMedians, type Benchmark } from "./report.ts";

const ROUNDS = 3;

/** Sets up a team of ten users with a thousand runs. Every count is multiplied by `scale`. */
async function team(browser, scale: number) {
  const world = await startWorld({
    config: { permission: { external_directory: "ask" }, api: { requestsPerMinute: 100_000 } },
  });
  const { server, admin } = world;
  const each = async (usual: number, make: (n: number) => Promise<unknown>) => {
    for (let n = 0; n < usual * scale; n++) await make(n);
  };
  const { run } = await world.play({}, "It is **done**:\n\n- side\n- two");
  await seed(server, ...manyRuns(run.id, 1000 * scale));
  await each(3, () => world.play({ thread: run.thread }, "It is **done**:\n\n- side\n- two"));
  await each(10, (n) => admin.call("users.add", { name: `person${n}` }));
  await each(10, (n) => admin.call("config.set", { scope: "channel", channel: `room${n}`, effort: "high" }));
  await each(3, (n) => admin.call("tokens.create", { label: `script ${n}` }));
  await each(50, (n) => admin.call("memory.add", { text: `Service ${n} is built with make`, category: "fact" }));
  await each(2, (n) => admin.call("clients.add", { name: `laptop${n}` }));
  await each(4, (n) => admin.call("schedules.add", { cron: `${n} 3 29 2 *`, text: `Chore ${n}` }));
  const held = world.model.script(call("write", { path: "/opt/notes.txt", content: "Notes" }), "Done.").text;
  await each(1, () => admin.call("ask", { text: held, repo: "app" }));
  await until(async () => (await admin.call("approvals.list")).approvals.length === scale);
  await each(5, (n) => admin.call("handoff.create", { text: `Step ${n} is next` }));
  await each(5, (n) => admin.call("messages.send", { to: "runs", body: `Note ${n}` }));
  const page = await browser.newPage();
  await signIn(page, server);
  return {
    world,
    page,
    at: (path: string) => server.url + path.replace("<thread>", run.thread).replace("<run>", run.id),
  };
}

const PAGES = [
  ...["/start", "/runs", "/chat", "/chat/<thread>", "/inbox", "/costs", "/schedules"],
  ...["/memory", "/memory?q=service", "/memory?view=handoffs", "/memory?view=messages", "/memory?view=clients"],
  ...["/settings", "/settings/channels", "/settings/channels/room1", "/settings/deployment", "/settings/commands"],
];

/** Each entry is a page, a field's label, the text to enter and a button. `#` is replaced by the round number. */
const FORMS = [
  ["/chat/<thread>", "Message", "help", "Send"],
  ["/runs/<run>", "Follow up", "One more #", "Send"],
  ["/schedules", "Request", "Chore for day #", "Add schedule"],
  ["/memory", "Memory", "Round # went well", "Remember"],
  ["/memory?view=handoffs", "Snapshot", "Round # is next", "Hand off"],
  ["/memory?view=messages", "Message", "Round #", "Send"],
  ["/memory?view=clients", "Client name", "desk#", "Pair"],
  ["/settings", "Instructions", "Be brief #", "Save"],
  ["/settings", "What the token is for", "round #", "Create token"],
  ["/settings/channels", "New channel's name", "hall#", "Add channel"],
  ["/settings/channels/room1", "Instructions", "Be brief #", "Save"],
  ["/settings/deployment", "New person's name", "newcomer#", "Add person"],
];

/** Runs in the browser. Clicks the button and returns the time until its form is no longer busy or is removed. */
function timeClick(button: HTMLButtonElement): Promise<number> {
  const [form, start] = [button.form, performance.now()];
  return new Promise((resolve, reject) => {
    let wasBusy = false;
    new MutationObserver(() => {
      const isBusy = form.isConnected && form.ariaBusy === "true";
      const error = form.querySelector("[role=alert]")?.textContent;
      if (wasBusy && !isBusy) error ? reject(new Error(error)) : resolve(performance.now() - start);
      wasBusy ||= isBusy;
    }).observe(document.body, { attributes: true, childList: true, subtree: true });
    button.click();
  });
}

async function submit(page: Page, url: string, [label, text, name]: string[], round: number): Promise<number> {
  // The pulse stream opens once the page is hydrated.
  await Promise.all([page.waitForResponse(/\/pulse$/), page.goto(url)]);
  const field = page.getByLabel(label, { exact: true }).first();
  await field.fill(text.replace("#", String(round)));
  const ms = await field.locator("xpath=ancestor::form").getByRole("button", { name, exact: true }).evaluate(timeClick);
  await page.goto("about:blank");
  return ms;
}

export const everyPage: Benchmark = async function* () {
  const browser = await chromium.launch({ executablePath: provide("chromium") });
  const teams = await Promise.all([team(browser, 10), team(browser, 1)]);
  async function row(measure: string, time: (side, round: number) => Promise<number>) {
    const [ours, peer] = await alternatingMedians(
      ROUNDS,
      teams.map((side) => (round) => time(side, round)),
    );
    return { measure: `${measure}, at ten times the size`, unit: "ms", ours, peer, peerName: "The usual size" };
  }
  for (const path of PAGES) yield row(`Opening \`${path}\``, ({ page, at }) => open(page, at(path)));
  for (const [path, ...form] of FORMS)
    yield row(`"${form[2]}" on \`${path}\``, ({ page, at }, round) => submit(page, at(path), form, round));
  await browser.close();
  await Promise.all(teams.map(({ world }) => world.stop()));
};
