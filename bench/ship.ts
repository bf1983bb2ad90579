import { setTimeout } from "node:timers/promises";
import { git } from "#e2e/support/files.ts";
import { startGitHub } from "#e2e/support/github.ts";
import { approve, finding, requestChanges, shipScript } from "#e2e/support/review.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { type Benchmark, compareSizes, timeOnce } from "./report.ts";

/** Times a two-round ship run. The coder adds files, the reviewer objects to half of them, and the fix is approved. */
export const ship: Benchmark = async function* () {
  const github = await startGitHub();
  const api = github.addRepo("acme/api");
  api.checks.push({ name: "lint", status: "completed", conclusion: "success", output: {} });
  const world = await startWorld({ env: github.env, config: { repos: { api: { url: api.url } } } });

  async function takeTimings(files: number) {
    const pushes = (word: string) => [
      bash(
        `for n in $(seq ${files}); do seq -f "${word}($n, %g);" 40 > $n.js; done; git add . && git commit -qm ${word} && git push`,
      ),
      "Pushed.",
    ];
    const findings = Array.from({ length: files / 2 }, (_, index) => finding("major", "A draft", `${index + 1}.js`));
    const reviewer = (prompt: string) => [
      prompt.includes("+mended(") ? approve() : requestChanges(...findings),
      "Done.",
    ];
    const { text } = world.model.script(shipScript({ coder: [pushes("drafted"), pushes("mended")], reviewer }));
    // Writes to GitHub are spaced a second apart. Wait, so that the previous review does not delay this run.
    await setTimeout(1000);

    const [whole, run] = await timeOnce(() => world.admin.ask({ text, agent: "ship", repo: "api" }));
    if (run.status !== "succeeded") throw new Error(run.error);
    const { reviews } = api.pulls.find(({ head }) => head.ref === run.branch);
    const changed = git(api.folder, "diff", "--name-only", `main...${run.branch}`).split("\n");
    if (changed.length !== files || reviews.length !== 2 || reviews[0].comments.length !== findings.length)
      throw new Error("The pull request lacks its files or its reviews.");
    const { runs } = await world.admin.call("runs.list", { parent: run.id });
    const inChildren = runs.reduce((sum, child) => sum + Date.parse(child.endedAt) - Date.parse(child.startedAt), 0);
    return {
      "`ship`, from the request to a pull request approved in round 2": whole,
      "`ship`, the part of that outside its four child runs": whole - inChildren,
    };
  }

  yield* compareSizes(10, (files) => `${files} files and ${files / 2} findings`, takeTimings);
  await world.stop();
  github.close();
};
