import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, expect, test } from "vitest";
import { readEnv } from "#core/env.ts";
import { removeFolder } from "./ids.ts";
import { buildConfinement, makeFolders } from "./layout.ts";
import { delegatedControllers } from "./limits/cgroup.ts";
import { probeSandbox, rootProblem } from "./probe.ts";
import { rootChanges } from "./root/layers.ts";
import { BASE_FOLDER, readSystem } from "./root/systems.ts";
import { Sandbox } from "./sandbox.ts";

const folder = mkdtempSync(join(tmpdir(), "switchboard-sandbox-"));
makeFolders(folder);
await probeSandbox(folder);
const base = rootProblem() || !BASE_FOLDER ? undefined : readSystem(BASE_FOLDER);
let sandbox;

function open(limits = {}, command?, env = {}, system = { base }) {
  const confinement = () =>
    buildConfinement(readEnv(), {
      ...system,
      folder,
      readOnly: {},
      env,
      toolchains: [],
      hostPorts: [],
    });
  sandbox = new Sandbox(() => ({ ...confinement(), ...(command && { command }) }), {
    maxProcesses: 100,
    maxMemoryMb: 1000,
    maxFileMb: 100,
    ...limits,
  });
}
const shell = (script, signal?) =>
  sandbox.call("exec", { argv: ["bash", "-c", script], timeoutMs: 25_000, maxBytes: 1000 }, signal);

afterEach(() => sandbox.close());
afterAll(() => removeFolder(folder));

test("output keeps its order over many commands, whichever way it is written", async () => {
  open();
  for (let count = 0; count < 40; count++)
    expect((await shell(`echo ${count}; echo b >&2; echo c >/dev/stderr; echo d >/dev/stdout`)).output).toBe(
      `${count}\nb\nc\nd\n`,
    );
});

test("a sandbox has stayed idle only if no process was left running and no call came later", async () => {
  open();
  await shell("true");
  const hasStayedIdle = sandbox.watchIdleness();
  expect(hasStayedIdle()).toBe(true);
  await shell("setsid sleep 600 >/dev/null 2>&1 &");
  expect([hasStayedIdle(), sandbox.watchIdleness()()]).toEqual([false, false]);
});

test("Node's settings reach commands, and not the exec server", async () => {
  open({}, undefined, { NODE_OPTIONS: "--require ./missing.js" });
  expect((await shell("echo $NODE_OPTIONS $COMMAND_VARIABLES")).output).toBe("--require ./missing.js\n");
});

test.runIf(existsSync("/usr/bin/keytool"))("the system's Java finds its security settings", async () => {
  open({}, undefined, {}, {});
  expect(await shell("keytool -list -cacerts -storepass changeit | head -n 1")).toMatchObject({
    output: expect.stringMatching(/^Keystore type/),
  });
});

test.each([
  [
    "processes",
    { maxProcesses: 10 },
    "for i in {1..20}; do setsid sleep 60 & done; sleep 60",
    "more than 10 processes",
  ],
  [
    "memory",
    { maxMemoryMb: 100 },
    "node -e 'b = Buffer.alloc(150e6, 1); setInterval(() => b, 1e3)'",
    "more than 100 MB",
  ],
])("past its limit on %s a sandbox is stopped, says why, and starts again", async (_name, limits, script, reason) => {
  open(limits);
  await expect(shell(script)).rejects.toThrow(reason);
  expect((await shell("echo back")).output).toBe("back\n");
});

test("an abort ends the command and leaves the sandbox", async () => {
  open();
  await shell("touch /tmp/kept");
  expect(await shell("sleep 60", AbortSignal.timeout(50))).toMatchObject({ killedBy: "SIGKILL", timedOut: false });
  expect((await shell("ls /tmp")).output).toBe("kept\n");
});

test("the exec server is not named node, so stopping a dev server does not kill it", async () => {
  open();
  expect((await shell("cat /proc/$PPID/comm")).output).toBe("sandbox-exec\n");
});

test.each([
  ["an endless line", "cat /dev/zero"],
  ["lines that are not JSON", "yes"],
  ["replies to no call", `yes '{"id":7,"result":null}'`],
  ["a result of the wrong shape", `echo '{"id":0,"result":{"output":5}}'; sleep 60`],
  ["data for a call that has none", `yes '{"id":0,"data":"AAAA"}'`],
])("%s on the pipe stops the sandbox", async (_name, script) => {
  open({}, ["bash", "-c", script]);
  await expect(shell("true")).rejects.toThrow("could not read");
});

test("a long-lived process streams both ways, beside commands", async () => {
  open();
  const process = sandbox.spawn({
    argv: ["bash", "-c", 'touch /tmp/seen; tr a-z A-Z; echo "$WORD" >&2; exit 4'],
    env: { WORD: "bye" },
  });
  process.stdin.write("one ");
  await shell("until [ -e /tmp/seen ]; do sleep 0.01; done");
  process.stdin.end("two");
  expect(await text(process.stdout)).toBe("ONE TWO");
  expect(await process.exited).toMatchObject({ exitCode: 4 });
  expect(await sandbox.spawn({ argv: ["missing"] }).exited).toEqual({
    exitCode: null,
    stderr: expect.stringContaining("ENOENT"),
  });
});

test("a process whose output nobody reads is killed before it fills the server's memory", async () => {
  open();
  const { exited, stdout } = sandbox.spawn({ argv: ["yes"] });
  expect(await exited).toMatchObject({ exitCode: null });
  expect(stdout.writableLength).toBeLessThan(20e6);
});

test("a path resolves through links, whether or not its target exists", async () => {
  open();
  await shell("ln -sfn /etc etc; ln -sf /tmp/new dangling; ln -sf loop loop");
  const paths = ["etc/hosts", "etc/a/b", "dangling", "loop"].map((path) => `/workspace/${path}`);
  expect(await sandbox.call("resolve", { paths })).toEqual(["/etc/hosts", "/etc/a/b", "/tmp/new", "/workspace/loop"]);
});

test("a sandbox that is killed at any moment of its start leaves nothing holding its pipes", async () => {
  for (let count = 0; count < 60; count++) {
    open();
    sandbox.start();
    // A timer is too coarse for a start's first milliseconds.
    for (const until = performance.now() + count / 2.5; performance.now() < until; );
    await sandbox.close();
  }
  open();
  expect((await shell("echo alive")).output).toBe("alive\n");
});

test("the kernel refuses a new user namespace, and still lets threads and processes start", async () => {
  open();
  const { output } = await shell("unshare --user true; grep Seccomp: /proc/self/status; node -p 1+1");
  expect(output).toMatch(/not permitted\nSeccomp:\s+2\n2\n$/);
});

test("space cannot be taken without writing it, and the C library falls back to writing", async () => {
  open();
  const { output } = await shell("fallocate -l 1M a; fallocate --posix -l 1M b; stat -c %s b; rm -f a b");
  expect(output).toMatch(/not supported\n1048576\n$/);
});

test("links that an agent leaves at its mount points are replaced, and never followed", async ({ skip }) => {
  skip(!base, rootProblem()?.cause ?? "The base has not been built.");
  const outside = join(folder, "outside");
  mkdirSync(outside);
  open();
  await shell("touch /etc/kept");
  await sandbox.restart();
  for (const path of ["opt", "home", "workspace", "tmp"]) {
    await removeFolder(join(rootChanges(folder), path));
    symlinkSync(outside, join(rootChanges(folder), path));
  }
  expect((await shell("ls /etc/kept; readlink /opt /home /workspace /tmp")).output).toBe("/etc/kept\n");
  expect(readdirSync(outside)).toEqual([]);
});

test("a root whose programs were deleted has them again at its next start", async ({ skip }) => {
  skip(!base, rootProblem()?.cause ?? "The base has not been built.");
  open();
  await shell("rm -rf /bin /usr/bin");
  await sandbox.restart();
  expect((await shell("ls -d /bin/bash")).output).toBe("/bin/bash\n");
});

test("shared memory counts towards the limit", async () => {
  open({ maxMemoryMb: 150 });
  const fill = `node -e 'fs.writeFileSync("/dev/shm/big", ""); for (let i = 0; i < 300; i++) fs.appendFileSync("/dev/shm/big", Buffer.alloc(1e6, 1))'`;
  await expect(shell(`${fill}; sleep 60`)).rejects.toThrow("more than 150 MB");
  expect((await shell("ls /dev/shm")).output).toBe("");
});

test("a sandbox is one task to the scheduler, and its cgroups go when it does", async ({ skip }) => {
  const cpu = delegatedControllers().get("cpu");
  skip(!cpu, "This host delegates no CPU cgroup.");
  const own = () => readdirSync(cpu.folder).filter((name) => name.startsWith(`switchboard-${process.pid}-`));
  open({ maxCpus: 0.5 });
  await shell("setsid sleep 60 &");
  const name = /switchboard-\d+-\d+$/m.exec(readFileSync(`/proc/${sandbox.start().pid}/cgroup`, "utf8"))[0];
  const quota = join(cpu.folder, name, cpu.version === 1 ? "cpu.cfs_quota_us" : "cpu.max");
  expect(readFileSync(quota, "utf8")).toMatch(/^50000\b/);
  await sandbox.close();
  await expect.poll(own, { timeout: 25_000 }).toEqual([]);
});
