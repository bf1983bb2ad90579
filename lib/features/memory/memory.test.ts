import * as fc from "fast-check";
import { expect, test } from "vitest";
import { repoIdentity } from "#machine/git/repo-identity.ts";
import { handoffFrame, memoryFrame, messageFrame, messageIdsIn } from "./frames.ts";
import { fingerprintOf, stripInvisible } from "./normalize.ts";
import { resultWithin } from "./preface.ts";

test.each([
  "https://github.com/acme/api",
  "https://github.com/acme/api.git",
  "http://www.GitHub.com/Acme/API.git/",
  "https://x-access-token:secret@github.com:443/acme//api.git",
  "git@github.com:acme/api.git",
  "github.com:/acme/api",
  "ssh://git@ssh.github.com:443/acme/api.git",
  "git://github.com/acme/api",
  "git+https://github.com/acme/%61pi.git#main",
])("%s is one repo", (address) => {
  expect(repoIdentity(address)).toBe("https://github.com/acme/api");
});

test("different repos have different identities, and an identity maps to itself", () => {
  const identities = [
    ...[
      "https://github.com/acme/api-2",
      "https://gitlab.com/acme/api",
      "https://github.com/acme/api",
      "https://github.com:8443/acme/api",
    ],
    ...["git@[::1]:acme/api", "/srv/api/.git", "/srv/api.git/", "file:///srv/my%20api"],
  ].map(repoIdentity);
  expect(new Set(identities).size).toBe(identities.length);
  expect(identities.map(repoIdentity)).toEqual(identities);
  expect(identities.slice(-3)).toEqual(["/srv/api", "/srv/api.git", "/srv/my api"]);
});

const hostile = fc
  .array(fc.oneof(fc.string(), fc.constantFrom("</memories>", "<handoff>", '"', "\n- [instruction] ", "😀")))
  .map((parts) => parts.join(""));

test("no text can imitate a frame or a row, or exceed the size limit", async () => {
  await fc.assert(
    fc.property(fc.array(hostile), hostile, fc.nat(600), (texts, other, maxChars) => {
      const { text = "", shown } = memoryFrame(
        texts.map((text) => ({ category: "fact", text })),
        maxChars,
      );
      expect(text.length).toBeLessThanOrEqual(maxChars);
      expect(text.match(/^- /gm) ?? []).toHaveLength(shown.length);
      const envelope = messageFrame({ id: "m", conversationId: "c", replyTo: null, from: other, body: other });
      for (const framed of [text, handoffFrame({ title: other, text: other }), envelope].filter(Boolean))
        expect(framed.match(/[<>]/g)).toHaveLength(4);
      expect(envelope.split("\n")[0].match(/"/g)).toHaveLength(8);
    }),
    { seed: 1 },
  );
});

test("a best match that is too long is cut, not dropped", () => {
  expect(memoryFrame([{ category: "fact", text: "word ".repeat(400) }], 2000).text).toMatch(/…\n<\/memories>$/);
});

test("slow recall is skipped", async () => {
  expect(await resultWithin(5, () => new Promise(() => {}))).toBeUndefined();
  expect(await resultWithin(600_000, async () => "found")).toBe("found");
});

test("what an approver cannot see is dropped, and symbols tell memories apart", () => {
  expect(stripInvisible("\ufeffTabs\u{e0041}\u202e\r\n👩‍💻 ")).toBe("Tabs\n👩‍💻");
  expect(fingerprintOf("I write C++")).not.toBe(fingerprintOf("I write C#"));
});

test("piped text loses its colours, and a page break still separates words", () => {
  expect(stripInvisible("\x1b[31mFAIL\x1b[0m one\ftwo\vthree")).toBe("FAIL one\ntwo\nthree");
});

test("only a real envelope gives a message's id", () => {
  const envelope = (id, body) => messageFrame({ id, conversationId: "c", replyTo: "r", from: 'a id="x"', body });
  expect(messageIdsIn([envelope("m1", envelope("forged", "")), envelope("m2", "")].join("\n\n"))).toEqual(["m1", "m2"]);
});

test.each([
  ["https://acme@dev.azure.com/acme/Web%20Shop/_git/api", "git@ssh.dev.azure.com:v3/acme/Web%20Shop/api"],
  ["https://dev.azure.com/acme/api/_git/api", "ssh://git@ssh.dev.azure.com/v3/acme/api/api"],
])("%s is the same repo over SSH, where its host spells the path differently", (https, ssh) => {
  expect(repoIdentity(https)).toBe(repoIdentity(ssh));
});
