import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { execScript } from "./scripts.ts";
import { runScript } from "./shell.ts";
import { keepSpareShells, takeShell } from "./spares.ts";
import { SpawnedShell } from "./spawned-shell.ts";

beforeAll(() => keepSpareShells(join(import.meta.dirname, "spawner.ts")));

/** Runs a script in a shell that the spawner started. */
async function runInSpare(script) {
  let shell;
  await expect
    .poll(
      () => {
        shell = takeShell();
        if (!(shell instanceof SpawnedShell)) runScript("", () => shell);
        return shell;
      },
      { timeout: 30_000, interval: 100 },
    )
    .toBeInstanceOf(SpawnedShell);
  return runScript(script, () => shell);
}

test("a spare shell has its input, its whole output and its exit code", async () => {
  const shell = await runInSpare("cat; echo failed >&2; exit 3");
  const input = "é ☃\n".repeat(200_000);
  shell.stdin.end(input);
  const results = await Promise.all([text(shell.stdout), text(shell.stderr), once(shell, "close")]);
  expect(results).toEqual([input, "failed\n", [3, null]]);
});

test("a script has only the variables that it exports, whatever their names and values", async () => {
  const variables = { KEPT: "it's $HOME\n`x`", UID: "7", "not-a-name": "1", UNSET: undefined, LAST: "" };
  const shell = await runInSpare(execScript(["/usr/bin/env", "-0"], variables));
  const lines = (await text(shell.stdout)).split("\0").filter((line) => !/^(PWD=|SHLVL=|_=|UID=|$)/.test(line));
  expect(lines.sort()).toEqual([`KEPT=${variables.KEPT}`, "LAST="]);
});

test("a killed shell reports its signal, and closes even though nothing read its output", async () => {
  const shell = await runInSpare("echo unread; exec sleep 60");
  expect(shell.kill()).toBe(true);
  expect(await once(shell, "close")).toEqual([null, "SIGTERM"]);
  expect([shell.killed, shell.kill()]).toEqual([true, false]);
});

test("more scripts at once than there are spares each get their own output", async () => {
  await runInSpare("");
  const numbers = Array.from({ length: 40 }, (_, index) => `${index}\n`);
  const outputs = numbers.map((number) => text(runScript(`echo ${number}`, takeShell).stdout));
  expect(await Promise.all(outputs)).toEqual(numbers);
});

test("when the spawner is killed, its scripts end and another spawner takes its place", async () => {
  const shell = await runInSpare("echo $PPID; sleep 60");
  const spawner = Number(String(await once(shell.stdout, "data")));
  process.kill(spawner, "SIGKILL");
  expect(await once(shell, "close")).toEqual([null, "SIGTERM"]);

  const next = await runInSpare("echo $PPID");
  expect([spawner, process.pid]).not.toContain(Number(await text(next.stdout)));
});
