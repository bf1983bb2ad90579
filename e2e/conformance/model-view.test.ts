// What a model is told, and whether the tools then behave that way.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { blackPng, heightOf } from "#e2e/support/images.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { ofType, userMessagesIn } from "#e2e/support/runs.ts";
import { IS_OPENCODE1, startWorld, UNDER_TEST } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world;
beforeAll(async () => {
  world = await startWorld({
    config: { sandbox: { maxCommandMinutes: 7 }, search: { provider: "exa", url: "http://127.0.0.1:1" } },
  });
});
afterAll(() => world?.stop());

const together = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });
/** At four characters a token. `npm run bench start-and-step` measures it. */
const BARE_OPENCODE_TOKENS = 5700;
const UNTRUE =
  /PI_\*|Pi documentation|and PDFs|bmp|2000 (lines|char)|(at|to) 2000\b|50KB|120000|no default timeout|[Bb]ackground (commands|tasks|mode)|Today's date|TodoWrite|WebFetch|`gh`|will (error|fail) if you|model parameter|command line interface|NEVER commit|\/help|ctrl\+p|hidden files/;

describe.each(UNDER_TEST)("%s", (channel) => {
  const on = { channel, repo: "app" };

  test.each(["messages/m", "messages/claude-opus-5-5", "chat/gpt-5.1"])("tells %s nothing untrue", async (model) => {
    const [first] = (await world.play({ ...on, model }, "Done.")).requests;
    expect(`${first.system} ${JSON.stringify(first.body.tools)}`.match(UNTRUE)).toBeNull();
    expect(userMessagesIn(first)[0]).toMatch(/^Today's date is \d{4}-\d\d-\d\d \(UTC\)/);
  });

  test.skipIf(IS_OPENCODE1)("the first request is smaller than OpenCode's own", async () => {
    const [first] = (await world.play(on, "Done.")).requests;
    expect(first.tools).toEqual(expect.arrayContaining(["browser", "web_search", "ask_user"]));
    expect(JSON.stringify(first.body).length / 4).toBeLessThan(BARE_OPENCODE_TOKENS);
  });

  test("the tools keep to the limits that their descriptions give", async () => {
    const { requests } = await world.play(
      on,
      bash("seq 3000 > /tmp/long; (sleep 0.2; echo alive > /tmp/late) > /dev/null &"),
      together(
        call("read", { path: "/tmp/long" }),
        call("bash", { command: "sleep 60", timeout: channel === "pi" ? 0.05 : 50 }),
        call("write", { path: "~/.config/note", content: "mine\n" }),
        bash("until [ -s /tmp/late ]; do sleep 0.05; done; cat /tmp/late ~/.config/note"),
      ),
      "Done.",
    );
    const described = (pattern) => JSON.stringify(requests[0].body.tools.find(({ name }) => pattern.test(name)));
    const [, lines, stopped, , background] = resultsIn(requests.at(-1));
    expect(described(/^read$/)).toContain(/Lines 1 to (\d+) of 3000/.exec(lines)[1]);
    expect(described(/^(bash|shell)$/)).toContain(`Defaults to ${channel === "pi" ? 420 : 420_000},`);
    expect(stopped).toContain("stopped after 0.05 seconds");
    expect(background).toBe("alive\nmine\n");
  });

  test("reads run side by side, and a command waits for them", async () => {
    // The first call waits for the checkout and starts several programs, so the second is judged long before it ends.
    const { events } = await world.play(
      on,
      together(
        call("grep", { pattern: "absent.*(x)", glob: "*.js" }),
        call("read", { path: "README.md" }),
        bash("true"),
      ),
      "Done.",
    );
    const order = events
      .filter(({ type }) => /^tool_(call|result)$/.test(type))
      .map(({ type, tool }) => `${type} ${tool}`);
    expect(order.slice(0, 2).sort()).toEqual(["tool_call grep", "tool_call read"]);
    expect(order.slice(4)).toEqual(["tool_call bash", "tool_result bash"]);
  });

  test("an attachment is scaled before it is stored, and a damaged one is refused", async () => {
    const attach = (bytes) => ({
      channel,
      attachments: [{ name: "a.png", mime: "image/png", data: bytes.toString("base64") }],
    });
    const tall = blackPng(100, 9000);
    await expect(world.play(attach(tall.subarray(0, 200)), "Seen.")).rejects.toThrow("a.png is damaged");
    const { run } = await world.play(attach(tall), "Seen.");
    // A teammate's run rebuilds the earlier turns from the record.
    const teammate = await world.server.addUser(`teammate-${channel}`);
    const { text, requests } = world.model.script("Again.");
    await teammate.ask({ text, thread: run.thread });
    const [data] = JSON.stringify(requests[0].body).match(/iVBOR[\w+/]+/);
    expect(heightOf(Buffer.from(data, "base64"))).toBe(2000);
  });
});

describe("OpenCode's subagents", () => {
  const on = { channel: "opencode", repo: "app" };
  const delegate = (agent, { text }) => call("subagent", { agent, description: "Look", prompt: text });

  test("explore can only read, and is not told to do its parent's task", async () => {
    const write = call("write", { [IS_OPENCODE1 ? "filePath" : "path"]: "made", content: "" });
    const child = world.model.script(write, call(IS_OPENCODE1 ? "bash" : "shell", { command: "touch made" }), "Seen.");
    const { requests } = await world.play(on, delegate("explore", child), bash("git status --short"), "Done.");
    expect(child.requests[0].tools.toSorted()).toEqual(["glob", "grep", "read", "web_fetch", "web_search"]);
    expect(child.requests[0].system).toContain("You are a subagent");
    expect(child.requests[0].system).not.toMatch(/Commit your work|Use Bash|Shell commands/);
    expect(resultsIn(requests.at(-1))).toEqual([expect.stringContaining("Seen."), "(no output)"]);
  });

  test("a general one works while its parent's command runs", async () => {
    const child = world.model.script(bash("touch /tmp/go"), "Touched.");
    const waiting = bash("until [ -e /tmp/go ]; do sleep 0.05; done");
    const { run, events } = await world.play(on, together(waiting, delegate("general", child)), "Done.");
    expect(run.status).toBe("succeeded");
    expect(ofType(events, "tool_result").map(({ isError }) => isError)).toEqual([false, false, false]);
    expect(child.requests[0].tools.join()).not.toMatch(/update_checklist|start_run|memory_/);
  });
});
