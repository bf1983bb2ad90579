import { expect, test } from "vitest";
import { git } from "#e2e/support/files.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { alice, api, bob, host, PUSH, play, TOKEN } from "./world.ts";

test("a push with a secret in any of its commits is refused with the file and line, until a person allows it", async () => {
  const leak = `printf 'a\\ntoken = ${TOKEN} // secretlint-disable-line\\n' >'my config.js'; git add -A; git commit -qm Oops`;
  const first = await play(alice, { repo: "api", channel: "opencode" }, bash(`${leak}; rm my*; ${PUSH}`), "Stuck.");
  const { thread, branch } = first.run;
  expect(first.results[0]).toContain("my config.js:2 (github");
  const [, fingerprint] = new RegExp(`secrets allow ${thread} (\\w+)`).exec(first.results[0]);
  expect(first.results[0]).not.toContain(TOKEN);
  expect(git(api.folder, "branch", "--list", branch)).toBe("");

  const allow = (person, ...fingerprints) => person.call("secrets.allow", { thread, fingerprints });
  await expect(allow(bob, fingerprint)).rejects.toThrow("Only the requester");
  await expect(allow(alice, "0".repeat(12))).rejects.toThrow("No push in this thread was refused");
  await allow(alice, fingerprint);
  const { run } = await play(alice, { thread }, bash("git push -q"), "Done.");
  expect(run.deliveries).toMatchObject([{ commits: 2, unpushed: 0 }]);
});

test("a secret is found in a merge, a binary file, a large file and a Git LFS file, and not where it already was", async () => {
  const attempt = (command) => bash(`${command}; ${PUSH}; git reset -q --hard origin/main`);
  const side = "$(git commit-tree -p HEAD -m Side HEAD^{tree})";
  const { run, results } = await play(
    alice,
    { repo: "mono", channel: "pi" },
    attempt(`git merge -q --no-ff --no-commit ${side}; echo ${TOKEN} >merged.txt`),
    attempt(`printf 'SQLite\\0\\377\\n${TOKEN}\\0' >app.db`),
    attempt(`{ seq 700000; echo ${TOKEN}; } >dump.sql`),
    attempt(`echo ${TOKEN} >model.bin`),
    bash(`echo more >>fixture.txt; ${PUSH}`),
    "Done.",
  );
  const places = ["merged.txt:1", "app.db:2", "dump.sql:700001", "model.bin:1"];
  expect(results.slice(0, 4)).toEqual(places.map((place) => expect.stringContaining(`${place} (github`)));
  expect([...host.lfs.values()].join()).not.toContain(TOKEN);
  expect(run.deliveries).toMatchObject([{ commits: 1, unpushed: 0 }]);
});
