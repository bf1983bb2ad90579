import { expect, test } from "vitest";
import { postMarker } from "./markdown.ts";
import { enqueueComment } from "./outbox.ts";

test("a comment's marker cannot be guessed from its key, and still names its run", async () => {
  const jobs = [];
  const services = { queue: { send: async (_queue, job) => jobs.push(job) } };
  const comment = { repo: "app", number: 1, key: "run_1:reply", body: `${postMarker("run_1:reply")}\nDone.` };
  for (let count = 0; count < 2; count++) await enqueueComment(services, { publish() {} }, comment);
  expect(jobs[0].key).not.toBe(jobs[1].key);
  for (const { key, body } of jobs) {
    expect(key).toMatch(/^run_1:reply:\w{24}$/);
    expect(body).toBe(`${postMarker(key)}\nDone.`);
  }
});
