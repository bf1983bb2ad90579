import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decodeCommand, decodeProse, withoutMention } from "./decode.ts";

const names = new Map([
  ["@U2", "bob"],
  ["#C2", "ops"],
]);

test.each([
  ["<@UBOT>\u00a0config show", "config show"],
  ["<@UBOT|switchboard>: help", "help"],
  ["help <@UBOT>", "help"],
  ["<@UBOT> *config show*", "config show"],
  ["*<@UBOT> config show*", "config show"],
  ["*<@UBOT>* `runs list`", "runs list"],
  ["<@UBOT> ```runs list```", "runs list"],
  ["<@UBOT> `runs list --limit 5` fails, see `x`", "`runs list --limit 5` fails, see `x`"],
  ["<@UBOT> config show —channel <#C1|dev>", "config show —channel C1"],
  ["<@UBOT> config show --channel=<#C1|>", "config show --channel=C1"],
  ["<@UBOT> config instructions me “Ask in <#C2> &amp; wait”", "config instructions me “Ask in #ops & wait”"],
  ["<@UBOT> users grant <@U2> runs:write", "users grant bob runs:write"],
  ["<@UBOT> repos add a <https://x.test/a.git?b&amp;c|the repo>", "repos add a https://x.test/a.git?b&c"],
  ["<@UBOT> repos add a <mailto:git@x.test|git@x.test>:o/a.git", "repos add a git@x.test:o/a.git"],
  ["<@UBOT> egress allow <http://docs.x.test|docs.x.test>", "egress allow docs.x.test"],
])("the command %j reads %j", (typed, line) => expect(decodeCommand(typed, "UBOT", names)).toBe(line));

test.each([
  ["<@UBOT> fix it — “now”\u00a0*please*", "fix it — “now”\u00a0*please*"],
  ["a &amp;lt; b &lt;@U2&gt;", "a &lt; b <@U2>"],
  ["ask <@U2> in <#C2|> or <#C9|old>, <!here> <!subteam^S1|@team>", "ask @bob in #ops or #old, @here @team"],
  ["see <https://x.test|this> and <http://main.py|main.py>", "see this (https://x.test) and main.py"],
])("the prompt %j reads %j", (typed, text) => expect(decodeProse(withoutMention(typed, "UBOT"), names)).toBe(text));

test("a message of only formatting marks is decoded quickly", () =>
  expect(decodeCommand("*".repeat(40_000), "UBOT", names)).toMatch(/^\*+$/));

test("whatever is typed reads the same after Slack has encoded it", async () => {
  const encoded = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const bits = fc.constantFrom(
    "<",
    ">",
    "&",
    "amp;",
    "lt;",
    "|",
    "@U2",
    "#C2",
    "!here",
    " ",
    "\n",
    "$&",
    "😀",
    "*",
    "`",
  );
  const typed = fc
    .oneof(fc.string({ unit: bits }), fc.string({ unit: "grapheme" }))
    .map((text) => [text, encoded(text)]);
  const linked = fc.webUrl({ withQueryParameters: true }).map((url) => [url, `<${encoded(url)}>`]);
  const mentions = fc.constantFrom(["@bob", "<@U2>"], ["#ops", "<#C2|>"], ["a.py", "<http://a.py|a.py>"]);
  const check = (parts) => {
    const [text, markup] = [0, 1].map((side) => parts.map((part) => part[side]).join(""));
    expect(decodeProse(markup, names)).toBe(text);
    expect(decodeCommand(`<@UBOT> a ${encoded(text)} z`, "UBOT", names)).toBe(`a ${text} z`);
  };
  await fc.assert(fc.property(fc.array(fc.oneof(typed, linked, mentions)), check), { seed: 7, numRuns: 150 });
});
