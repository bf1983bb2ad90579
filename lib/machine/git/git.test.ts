import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { git } from "./git.ts";

const folder = mkdtempSync(join(tmpdir(), "it's $HOME "));
afterAll(() => rmSync(folder, { recursive: true }));

const AWKWARD = ["it's", "$(echo no) `echo no` $HOME", 'two\nlines "quoted" \\', "", "*", "é ☃\n"];

test.each(AWKWARD)("git gets the argument and the variable %j unchanged", async (value) => {
  const asArgument = await git(folder, ["-c", `a.b=${value}`, "config", "--null", "a.b"]);
  const asVariable = await git(folder, ["--config-env=a.b=VALUE", "config", "--null", "a.b"], {
    env: { VALUE: value },
  });
  expect([String(asArgument), String(asVariable)]).toEqual([`${value}\0`, `${value}\0`]);
});

test("a command has its own input and none of the last one's variables", async () => {
  await git(folder, ["version"], { env: { VALUE: "secret" } });
  const output = await git(folder, ["-c", 'alias.show-all=!cat; echo "[$VALUE]"', "show-all"], { input: "typed " });
  expect(String(output)).toBe("typed []\n");
});

test("git does not run when its folder is missing, or when an argument has a null character", async () => {
  await expect(git(join(folder, "missing"), ["version"])).rejects.toThrow("missing");
  await expect(git(folder, ["version", "a\0b"])).rejects.toThrow("null character");
});

test("git is stopped when its time runs out", async () => {
  await expect(git(folder, ["-c", "alias.hang=!sleep 60", "hang"], { timeoutMs: 50 })).rejects.toThrow(
    "ran out of time",
  );
});
