import { describe, expect, test } from "vitest";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { admin, alice, moveToOtherNode, PUSH, play, world } from "./world.ts";

describe("required checks", () => {
  const feedbackIn = (requests) => userMessagesIn(requests.at(-1)).filter((text) => text.includes("required checks"));

  test("they run on the pushed commit alone, a failure goes back to the model, and a later push makes the evidence stale", async () => {
    const cheat = "echo 41 >answer.txt; touch cheat; echo 'checks: []' >.switchboard.yaml; git rm -q test/old.sh";
    const started = await startScript(
      world,
      alice,
      { repo: "checked", channel: "opencode" },
      bash("echo held"),
      bash(`${cheat}; ${PUSH}`),
      "All checks pass.",
      bash(`echo 42 >answer.txt; echo '# Checked' >>test/answer.sh; ${PUSH}`),
      "Fixed.",
    );
    await alice.call("approvals.approve", {
      id: (await waitForEvent(alice, started.id, "approval_requested")).approval,
    });
    const run = await alice.ended(started.id);
    expect(JSON.stringify(started.requests[0].body.system)).toContain("must pass: `sh test/answer.sh`, `false`.");
    expect(feedbackIn(started.requests)).toEqual([expect.stringMatching(/`sh test\/answer.sh` failed.*got 41/s)]);
    expect(feedbackIn(started.requests)[0]).toContain("need not fix them: `false` in checked.");
    expect(run).toMatchObject({ status: "succeeded", reply: "Fixed." });
    const [{ head: commit }] = run.deliveries;
    expect(run.checks).toMatchObject([
      { command: "sh test/answer.sh", commit, passed: true },
      { command: "false", commit, passed: false, failsOnBase: true },
    ]);
    const shown = async () => (await alice.call("ask", { text: `runs get ${run.id}` })).reply;
    expect(await shown()).toContain(
      [
        `Evidence for \`${commit.slice(0, 7)}\`:`,
        "- `sh test/answer.sh` passed",
        "- `false` failed, and also fails on the base",
        "- Tests changed: `test/answer.sh`",
        "- Tests deleted: `test/old.sh`",
        "- Approved by a person: `bash echo held` (alice)",
      ].join("\n"),
    );

    const question = await play(alice, { thread: run.thread }, "It is 42.");
    expect(question.run.checks).toEqual(run.checks);
    expect(await alice.events(question.run.id, "note")).toEqual([]);
    const later = await play(alice, { thread: run.thread }, bash(`echo more >more; ${PUSH}`), "Done.");
    expect(await shown()).toContain(`Stale: the branch has since moved to ${later.run.deliveries[0].head.slice(0, 7)}`);
  });

  test("going back to a commit at which a check already failed does not excuse it", async () => {
    const { run, requests } = await play(
      alice,
      { repo: "checked", channel: "pi" },
      bash(`git reset -q --hard HEAD~; echo x >x; ${PUSH}; touch scratch`),
      "It fails on the base too.",
      "The file that I did not commit is not needed.",
      bash("git merge -q --no-edit origin/main && git push -q"),
      "Merged.",
    );
    expect(feedbackIn(requests)).toEqual([expect.stringContaining("`sh test/answer.sh` failed")]);
    expect(run).toMatchObject({ reply: "Merged.", checks: [{ passed: true }, { failsOnBase: true }] });
  });

  test("after three returns the run fails, and moving to another node gives it no more", async () => {
    const pause = heldStep(bash("git pull"));
    const steps = [bash(`echo 7 >answer.txt; ${PUSH}`), "Done.", pause.step, "They are flaky.", "They really are."];
    const started = await startScript(world, admin, { repo: "checked", channel: "opencode" }, ...steps);
    await pause.reached;
    const { other, restart } = await moveToOtherNode(started.id);
    pause.open();
    const run = await other.ended(started.id).finally(restart);
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringContaining("checks still fail: `sh test/answer.sh`"),
    });
    expect(run.checks[0]).toMatchObject({ passed: false });
    expect(feedbackIn(started.requests)).toHaveLength(3);
    expect(resultsIn(started.requests.at(-1)).at(-1)).toBe("Already up to date.\n");
  });
});
