import { commit, git } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { finding, requestChanges } from "#e2e/support/review.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";
import { type Benchmark, compareSizes } from "./report.ts";

const USUAL_FILES = 10;
const SENDER = { id: 1, login: "ada", type: "User" };
const FILE = Array.from({ length: 40 }, (_, line) => `export const value${line} = compute(${line});\n`).join("");

/** Times a review from the mention's webhook until it is posted. The reviewer reports a finding in half of the files. */
export const githubReview: Benchmark = async function* () {
  const github = await startGitHub();
  const api = github.addRepo("acme/api");
  const world = await startWorld({ env: github.env, config: { repos: { api: { url: api.url } } } });
  await world.admin.call("users.link", { name: "admin", githubId: SENDER.id });

  async function review(files: number): Promise<number> {
    const head = `change-${api.pulls.length}`;
    const paths = Array.from({ length: files }, (_, index) => `${head}/${index}.js`);
    git(api.clone, "checkout", "-qB", head, "main");
    commit(api.clone, Object.fromEntries(paths.map((path) => [path, `// ${path}\n${FILE}`])));
    git(api.clone, "push", "-q", "origin", head);
    const { number, reviews } = api.addPull({ title: head, head, base: "main" });
    const findings = paths.slice(files / 2).map((path) => finding("minor", "It is never used", path, 2));
    const { text } = world.model.script(
      call("forge_read_pull_request", { number }),
      requestChanges(...findings),
      "Done.",
    );

    const from = performance.now();
    const { run } = await deliver(world.server, "issue_comment", {
      action: "created",
      sender: SENDER,
      repository: { id: api.id, full_name: api.name },
      issue: { number, pull_request: {} },
      comment: { id: number, body: `@switchboard review ${text}` },
    });
    const { endedAt, error } = await world.admin.ended(run);
    if (reviews[0]?.comments.length !== findings.length)
      throw new Error(error ?? "The findings are not on their lines.");
    return Date.parse(endedAt) - performance.timeOrigin - from;
  }

  yield* compareSizes(
    USUAL_FILES,
    (files) => `${files} files and ${files / 2} findings`,
    async (files) => ({ "GitHub mention to a finished review": await review(files) }),
  );
  await world.stop();
  github.close();
};
