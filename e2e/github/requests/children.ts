import { describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { admin, erin, results, world } from "./world.ts";

describe("run tools", () => {
  const start = (agent, text) => call("start_run", { agent, text });
  const onChild = (tool) => (request) => call(tool, { id: /run_\w+/.exec(resultsIn(request)[0])[0] });

  test("a run shows its checklist, and starts, follows and reads a child that runs as its requester", async () => {
    const child = world.model.script(bash("cat README.md"), "It is a sample.");
    const items = [{ text: "Ask", status: "done" }];
    const { text, requests } = world.model.script(
      start("explore", child.text),
      onChild("follow_run"),
      onChild("read_run"),
      call("update_checklist", { items }),
      "Done.",
    );
    const run = await erin.ask({ text, repo: "app", mode: "auto" });
    const [, followed, read] = resultsIn(requests.at(-1));
    expect(followed).toMatch(/succeeded\nIt is a sample\.$/);
    expect(read).toContain("bash cat README.md");
    expect((await erin.call("runs.list", { parent: run.id })).runs).toMatchObject([
      { requester: "erin", mode: "auto" },
    ]);
    expect(await erin.events(run.id, "checklist")).toMatchObject([{ items }]);
  });

  test("a child is never stronger than its parent, and no other run can be read", async () => {
    const { run: other } = await world.play({}, "Private.");
    expect(
      await results({ agent: "explore", repo: "app" }, start("coding", "x"), call("read_run", { id: other.id })),
    ).toEqual([/may not do more than its parent/, /no child run/].map((pattern) => expect.stringMatching(pattern)));
  });

  test("a child does not outlive its parent", async () => {
    const { run } = await world.play({}, start("general", world.model.script(heldStep("Never.").step).text), "Done.");
    const [child] = (await admin.call("runs.list", { parent: run.id })).runs;
    expect(await admin.ended(child.id)).toMatchObject({ status: "stopped" });
  });

  test("children go two deep and eight wide", async () => {
    const grandchild = world.model.script(start("general", "x"), "Done.");
    const child = world.model.script(start("general", grandchild.text), onChild("follow_run"), "Done.");
    await results({}, start("general", child.text), onChild("follow_run"));
    expect(resultsIn(grandchild.requests.at(-1))).toEqual([expect.stringContaining("2 deep")]);

    const calls = Array.from({ length: 9 }, (_, n) => start("general", `Child ${n}`).calls[0]);
    expect((await results({}, { calls })).filter((result) => result.startsWith("Started"))).toHaveLength(8);
  });
});
