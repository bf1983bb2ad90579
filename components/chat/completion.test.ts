import { expect, test } from "vitest";
import { complete } from "./completion.ts";

const flags = [{ name: "--mode" }, { name: "--harness.<name>" }];
const commands = [
  { name: "config set", flags },
  { name: "config show", flags: [] },
  { name: "help", flags: [] },
];

test.each([
  ["/", ["/config set ", "/config show ", "/help "]],
  ["Config s", ["/config set ", "/config show "]],
  ["config set me --", ["config set me --mode ", "config set me --harness."]],
  ["config set me", []],
  ["config show", []],
  ["co", []],
  ["configure the build", []],
])("%j completes to %j", (text, expected) =>
  expect(complete(text, commands).map((completion) => completion.text)).toEqual(expected),
);
