import { join } from "node:path";
import { expect } from "vitest";
import { git } from "./files.ts";
import { until } from "./server.ts";
import { withOwnChromium } from "./web-app.ts";

export const DEMO_CONFIG = { sandbox: withOwnChromium(), egress: { publicRegistries: false } };

/** Answers the demo's question, and checks that both of its runs did what they say. */
export async function finishDemo({ admin, home }) {
  const { runs } = await admin.call("runs.list");
  const [fixing, asking] = runs.toSorted((a, b) => a.harness.localeCompare(b.harness));
  expect(runs).toHaveLength(2);
  expect([fixing.harness, asking.harness]).toEqual(["opencode", "pi"]);
  const question = await until(async () => (await admin.call("approvals.list")).approvals[0]);
  await admin.call("approvals.answer", { id: question.id, text: "Drop it: tips-tricks" });

  for (const { id, branch } of runs) {
    const run = await admin.ended(id);
    expect(run).toMatchObject({ status: "succeeded", model: "demo/scripted" });
    expect(run.checks).toMatchObject([{ command: "npm test", passed: true }]);
    expect(await admin.events(id, "tool_refused")).toHaveLength(1);
    const commands = (await admin.events(id, "tool_result")).filter(({ tool }) => tool === "bash");
    expect(commands.map(({ details }) => details.exitCode)).toEqual([1, 0, 0]);
    expect(git(join(home, "demo/slug"), "show", `${branch}:slug.js`)).toContain("replaceAll");
  }
  expect(await admin.ended(asking.id)).toMatchObject({
    reply: expect.stringContaining("`tips-tricks`"),
    files: [{ name: "screenshot-1.png" }],
    previews: [{ port: 3000 }],
  });
  return runs;
}
