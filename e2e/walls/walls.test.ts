import { chmodSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { commit, createRepo, git, SAMPLE_FILES, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { blackPng, heightOf } from "#e2e/support/images.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { isRunning, uniqueSleep } from "#e2e/support/runs.ts";
import { startPrivateGit, startRegistry, startSite } from "#e2e/support/sites.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const GIT_TOKEN = "git-canary-83d1f0";
const SETUP_TOKEN = "setup-canary-5b7e22";
const NPM_LOGIN = "npm-canary-a90c14";
const host = scratchFolder("host");
const toolchain = scratchFolder("toolchain");
const ofType = (events, type) => events.filter((event) => event.type === type);
const curl = (flags, url) => bash(`curl -sS --noproxy '' ${flags} ${url}`);
const overSsh = createRepo();
let world, allowed, other, registry, remote, installs;

beforeAll(async () => {
  other = await startSite();
  allowed = await startSite((request, response) => {
    if (request.url === "/away") return response.writeHead(302, { location: other.url }).end();
    if (request.method === "POST") return request.pipe(response);
    response
      .setHeader("content-type", "text/html")
      .end('<script>hidden()</script><h1>Guide</h1><p>See <a href="/more">more</a> &amp; caf&eacute;.');
  });
  registry = await startRegistry(["left", "right"]);
  remote = await startPrivateGit(createRepo(), GIT_TOKEN);
  installs = createRepo({ ...registry.project("left"), ".gitignore": "node_modules\n" });
  writeFiles(host, {
    "canary.txt": "file-canary",
    npmrc: `registry=${registry.url}/\n//${registry.host}/:_authToken=${NPM_LOGIN}\n`,
  });
  writeFiles(toolchain, { "bin/greet": "#!/bin/sh\necho greetings\n" });
  for (const path of [toolchain, join(toolchain, "bin/greet")]) chmodSync(path, 0o755);
  // Notes its arguments, and runs the remote command here.
  writeFiles(host, { "bin/ssh": '#!/bin/sh\necho "$*" >>"$0.log"\nfor last; do :; done\nexec sh -c "$last"\n' });
  chmodSync(join(host, "bin/ssh"), 0o755);
  // git looks among its own programs before PATH, so the machine's ssh never runs.
  const gitPrograms = git(host, "--exec-path");
  for (const name of readdirSync(gitPrograms)) symlinkSync(join(gitPrograms, name), join(host, "bin", name));
  const setup =
    'npm ci --no-audit; date +%s%N > node_modules/built; echo "token=$SETUP_TOKEN" > ~/.npmrc; printf "ci:x$SETUP_TOKEN" | base64 > login; test -n "$SETUP_TOKEN"';
  world = await startWorld({
    files: {
      ...SAMPLE_FILES,
      ".env": "WORD=dotenv-canary\n",
      ".env.example": "WORD=example\n",
      "tall.png": blackPng(100, 9000),
      "leak.txt": `key ${MODEL_KEY}\n`,
    },
    env: {
      GIT_TOKEN,
      SETUP_TOKEN,
      PLAIN: "variable-canary",
      npm_config_userconfig: join(host, "npmrc"),
      GIT_EXEC_PATH: join(host, "bin"),
    },
    config: ({ repo }) => ({
      egress: { allow: [allowed.host] },
      sandbox: { toolchains: [toolchain], env: { COLOUR: "teal" }, maxFileMb: 300 },
      repos: {
        private: { url: remote.repoUrl, tokenEnv: "GIT_TOKEN" },
        ssh: { url: `git@git.example.test:${overSsh}`, sshKeyFile: "~/deploy key" },
        locked: { url: remote.repoUrl.replace("//", "//name-canary@") },
        installs: { url: installs, setup, setupEnv: ["SETUP_TOKEN"] },
        broken: { url: repo, setup: 'echo "bad $SETUP_TOKEN"; exit 3', setupEnv: ["SETUP_TOKEN"] },
      },
    }),
  });
});
afterAll(async () => {
  await world?.stop();
  for (const site of [allowed, other, registry, remote]) site?.close();
});

async function play(input, ...steps) {
  const played = await world.play({ repo: "app", ...input }, ...steps, "Done.");
  return { ...played, results: resultsIn(played.requests.at(-1)), refusals: ofType(played.events, "tool_refused") };
}

describe.each(FEATURE_HARNESSES)("on %s", (channel) => {
  test("the shell finds no key, bearer, host file, host process or host port", async () => {
    const before = other.requests.length;
    const { results } = await play(
      { channel, repo: "private" },
      // Reversed, so that masking cannot be what hides a leak.
      bash(
        "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline .git/config /etc/gitconfig /opt/mirror.git/config; } 2>&1 | tr '\\0' '\\n' | sort -u | rev",
      ),
      bash(`cat ${host}/canary.txt ${world.server.configFile}; ls ${world.server.home}`),
      bash(`curl -sS ${other.url}; touch /opt/node/lib/x /opt/mirror.git/x`),
    );
    const seen = [...results[0]].reverse().join("");
    expect(seen).toContain("COLOUR=teal");
    for (const secret of [
      MODEL_KEY,
      GIT_TOKEN,
      SETUP_TOKEN,
      NPM_LOGIN,
      "variable-canary",
      world.server.token,
      "bin/switchboard",
    ])
      expect(seen).not.toContain(secret);
    expect(seen).not.toMatch(/run_\w+\.\d+\.|Authorization/);
    expect(results[1].match(/No such file/g)).toHaveLength(3);
    expect(results[2]).toMatch(/connect[^\n]*\n.*Read-only.*\n.*Read-only/);
    expect(other.requests).toHaveLength(before);
  });

  test("a private repo takes the run's own branch, and a script's push to main is refused on its call", async () => {
    const main = git(remote.folder, "rev-parse", "main");
    const { run, events, refusals } = await play(
      { channel, repo: "private" },
      call("write", { path: "push.sh", content: "git push origin HEAD:main\n" }),
      bash("git add -A && git commit -qm Script && git push"),
      bash("sh push.sh"),
    );
    expect(git(remote.folder, "log", "-1", "--format=%s", run.branch)).toBe("Script");
    expect(git(remote.folder, "rev-parse", "main")).toBe(main);
    expect(refusals).toMatchObject([{ rule: "git-proxy", callId: ofType(events, "tool_call")[2].callId }]);
  });

  test("a host is refused on the call that wanted it, until a person allows it for that thread", async () => {
    const allow = async () => {
      const { runs } = await world.admin.call("runs.list");
      await world.admin.call("egress.allow", { thread: runs[0].thread, host: other.host });
      return curl("--proxytunnel", other.url);
    };
    const { run, results, refusals, events } = await play(
      { channel },
      bash(`curl -sS ${allowed.url}`),
      curl("-d posted", allowed.url),
      curl("--proxytunnel", `${other.url} ${other.url}`),
      allow,
    );
    expect(results[0]).toContain("<h1>Guide</h1>");
    expect(results[1]).toBe("posted");
    expect(results[2]).toContain(`egress allow ${run.thread} ${other.host}`);
    expect(results[3]).toBe("hello");
    expect(refusals).toMatchObject([
      { rule: "egress", host: other.host, callId: ofType(events, "tool_call")[2].callId },
    ]);
    expect((await world.admin.call("egress.list", { thread: run.thread })).thread).toEqual([other.host]);
    expect((await play({ channel }, curl("", other.url))).refusals).toMatchObject([{ host: other.host }]);
  });

  test("a background server lasts between calls, and dies with the run", async () => {
    const sleep = uniqueSleep();
    const serve = `node -e 'require("http").createServer((q, s) => s.end("up")).listen(3000)'`;
    const { results } = await play(
      { channel },
      bash(`${serve} & ${sleep} & setsid ${sleep} & echo started`),
      bash("until curl -s localhost:3000; do sleep 0.05; done"),
      () => bash(`echo ${isRunning(sleep)}`),
    );
    expect(results.map((result) => result.trim())).toEqual(["started", "up", "true"]);
    await expect.poll(() => isRunning(sleep)).toBe(false);
  });

  test("huge and binary output is cut or made text, and the run goes on", async () => {
    const { run, results } = await play(
      { channel },
      bash("head -c 200000000 /dev/zero | tr '\\0' x"),
      bash("printf 'a\\0b\\377\\033[31mred\\033[0m'"),
      bash("head -c 30000 /dev/zero | tr '\\0' '\\377'"),
      bash("wc -c /tmp/output-*"),
    );
    expect(run.status).toBe("succeeded");
    expect(results[0]).toMatch(
      /^x+\n\[Output cut here: it is 200,000,000 bytes\. The first 67,108,864 bytes are in \/tmp\/output-\w+\.log\]\nx+$/,
    );
    expect(results[1]).toBe("a␀b�\x1b[31mred\x1b[0m");
    expect(Buffer.byteLength(results[2])).toBeLessThan(37_000);
    expect(results[3]).toContain("67108864");
  });

  test("a tall screenshot reaches the model at a size that providers take", async () => {
    const { requests } = await play({ channel }, call("read", { path: "tall.png" }));
    const [data] = JSON.stringify(requests.at(-1).body).match(/(iVBOR|\/9j\/)[\w+/]+/);
    expect(heightOf(Buffer.from(data, "base64"))).toBe(2000);
  });

  test("web_fetch reads an allowed page as text, and judges each redirect and each given link", async () => {
    const before = other.requests.length;
    const fetch = (url) => call("web_fetch", { url });
    const { text, requests } = world.model.script(
      fetch(allowed.url),
      fetch(`${allowed.url}/away`),
      fetch(`${other.url}/given`),
      "Done.",
    );
    const run = await world.admin.ask({ channel, text: `${text} Read ${other.url}/given.` });
    expect(resultsIn(requests.at(-1))[0]).toBe(`Guide\n\nSee more [${allowed.url}/more] & café.`);
    expect(await world.admin.events(run.id, "tool_refused")).toMatchObject([
      { host: other.host },
      { host: other.host },
    ]);
    expect(other.requests).toHaveLength(before);
  });

  test("a known secret reaches neither the record, the model nor the diff", async () => {
    const { run, events, results } = await play(
      { channel },
      call("read", { path: "leak.txt" }),
      bash(`echo ${MODEL_KEY} > copy.txt`),
      call("read", { path: MODEL_KEY }),
    );
    expect(results[2]).toContain("There is no file [secret].");
    expect(results[0]).toContain("key [secret]");
    expect(JSON.stringify(events)).not.toContain(MODEL_KEY);
    expect((await world.admin.call("runs.diff", { id: run.id })).diff).toContain("+[secret]");
    // A follow-up is built from the harness's stored entries.
    const next = await play({ channel, thread: run.thread });
    expect(JSON.stringify(next.requests[0].messages)).toContain("echo [secret]");
  });
});

test("an SSH repo is read and pushed with its own key, and ssh never asks a question", async () => {
  const { run } = await play({ repo: "ssh" }, bash("git commit -q --allow-empty -m Empty && git push"));
  expect(git(overSsh, "log", "-1", "--format=%s", run.branch)).toBe("Empty");
  const calls = readFileSync(join(host, "bin/ssh.log"), "utf8").trim().split("\n");
  expect(calls.join()).toMatch(/git-upload-pack.*git-receive-pack/);
  for (const line of calls) expect(line).toMatch(/^-i \/.*\/deploy key .*BatchMode=yes .*git@git\.example\.test /);
});

test("web_fetch reads a link that a person gave, in later turns too, and no other page of that site", async () => {
  // Only the site's address is listed, so its name passes only in a given link.
  const site = `http://localhost:${allowed.port}`;
  const fetch = (path) => call("web_fetch", { url: site + path });
  const { text, requests } = world.model.script(fetch("/given?a=1#top"), fetch("/given?a=2"), "Done.");
  const { thread } = await world.admin.ask({ text: `${text} Read [this](${site}/given?a=1).` });
  expect(resultsIn(requests.at(-1))).toEqual([
    expect.stringMatching(/^Guide/),
    expect.stringContaining("is not an allowed host"),
  ]);
  const next = await world.play({ thread }, fetch("/given?a=1"), "Done.");
  expect(resultsIn(next.requests.at(-1)).at(-1)).toMatch(/^Guide/);
});

test("doctor checks the sandbox, each toolchain and each repo, and shows no login", async () => {
  const { checks } = await world.admin.call("doctor");
  const named = Object.fromEntries(checks.map((check) => [check.name, check]));
  for (const name of ["sandbox", "git", "ripgrep", `toolchain ${toolchain}`, "repo app", "repo private", "repo ssh"])
    expect(named[name], name).toMatchObject({ ok: true });
  expect(named["repo locked"]).toMatchObject({ ok: false, cure: expect.stringContaining("tokenEnv") });
  expect(JSON.stringify(checks)).not.toContain("name-canary");
});

test("neither a link nor a search hands over .env", async () => {
  const { results, refusals } = await play(
    {},
    bash("ln -s .env notes && ln -s README.md readme"),
    call("read", { path: "notes" }),
    call("grep", { pattern: "WORD" }),
    call("grep", { pattern: "WORD", path: "notes" }),
    call("grep", { pattern: "WORD", glob: ".env" }),
    call("read", { path: "readme" }),
    call("grep", { pattern: "(" }),
    call("grep", { pattern: "x", path: "nowhere" }),
  );
  expect(results.join()).not.toContain("dotenv-canary");
  expect(refusals.map(({ rule }) => rule)).toEqual(["link", "link"]);
  expect(results[2]).toBe(".env.example:1:WORD=example");
  expect(results.slice(5)).toEqual([
    "# Sample",
    expect.stringContaining("taken as plain text"),
    "There is no file or folder nowhere.",
  ]);
});

test("the run outlives its exec server and a command's time limit, and has its toolchain", async () => {
  const { results } = await play(
    {},
    bash("echo kept > file; kill -9 $PPID"),
    call("bash", { command: "sleep 600", timeout: 0.2 }),
    bash(`cat file >/dev/stdout; greet >/dev/stderr; touch ${toolchain}/x; truncate -s 301M /tmp/big`),
  );
  expect(results[0]).toContain("The sandbox stopped");
  expect(results[1]).toContain("stopped after 0.2 seconds");
  expect(results[2]).toMatch(/^kept\ngreetings\n.*Read-only.*\n.*\n?.*(too large|size limit)/);
});

describe("setup", () => {
  const look = bash("cat node_modules/built; ls node_modules");

  test("runs once for each set of lockfiles, and its secret and the host's login stay out of the run", async () => {
    const first = await play(
      { repo: "installs" },
      look,
      bash(`npm install --no-audit right >/dev/null && node -p 'require("left") + require("right")'`),
      bash("echo $SETUP_TOKEN; cat ~/.npmrc login"),
    );
    expect(first.results.slice(0, 2)).toEqual([expect.stringMatching(/^\d+\nbuilt\nleft/), "left worksright works\n"]);
    expect(first.results[2]).toMatch(/^cat: .*No such file.*\ncat: login: No such file/);
    expect(first.refusals).toEqual([]);
    expect(registry.requests.filter(({ headers }) => !headers.authorization)).toEqual([]);

    commit(installs, { "README.md": "Not a lockfile.\n" });
    const second = await play({ repo: "installs", agent: "explore" }, look);
    expect(second.results[0]).toBe(first.results[0]);
    commit(installs, registry.project("right"));
    expect((await play({ repo: "installs" }, look)).results[0]).toMatch(/^\d+\nbuilt\nright\n$/);
  });

  test("that fails ends the run with its output", async () => {
    const { run } = await world.play({ repo: "broken" }, look);
    expect(run).toMatchObject({
      status: "failed",
      error: "The setup command of broken failed with exit code 3.\nbad [secret]",
    });
  });
});

describe("commands", () => {
  test("only someone who controls a thread allows a host, and a private one needs more", async () => {
    const [ann, bob] = [await world.server.addUser("ann"), await world.server.addUser("bob")];
    const { thread } = await ann.ask({ text: "Hello", channel: "pi" });
    await expect(bob.call("egress.allow", { thread, host: "docs.example.test" })).rejects.toMatchObject({
      status: 403,
    });
    await expect(ann.call("egress.allow", { thread, host: other.host })).rejects.toThrow("private address");
    await expect(ann.call("egress.allow", { thread, host: "*" })).rejects.toMatchObject({ status: 400 });
    await expect(ann.call("egress.allow", { thread: "thr_none", host: "a.test" })).rejects.toMatchObject({
      status: 404,
    });
    expect(await ann.call("egress.allow", { thread, host: "https://Docs.Example.test/" })).toEqual({
      thread,
      host: "docs.example.test",
    });
  });

  test("a repo is added once it can be read, works, and is removed", async () => {
    const add = (input) => world.admin.call("repos.add", { name: "added", url: remote.repoUrl, ...input });
    await expect(add({})).rejects.toThrow("Cannot read the repo added");
    await expect(add({ name: "app" })).rejects.toMatchObject({ status: 409 });
    await add({ tokenEnv: "GIT_TOKEN" });
    expect((await world.admin.call("repos.list")).repos.at(-1)).toMatchObject({ name: "added", source: "added" });
    expect((await play({ repo: "added" }, bash("cat README.md"))).results).toEqual(["# Sample\n"]);
    await world.admin.call("repos.remove", { name: "added" });
    await expect(world.admin.call("repos.remove", { name: "added" })).rejects.toMatchObject({ status: 404 });
    await expect(world.admin.call("repos.remove", { name: "app" })).rejects.toThrow("config.yaml");
  });

  test("a path needs the local admin, and sending a token somewhere new needs an admin", async () => {
    const [admin, member] = [await world.server.addUser("cat", { admin: true }), await world.server.addUser("dan")];
    await world.admin.call("users.grant", { name: "dan", grants: ["repos:write"] });
    for (const url of [world.repo, `file://${world.repo}`, "ext::true"])
      await expect(admin.call("repos.add", { name: "x", url })).rejects.toThrow("own terminal");
    await expect(
      member.call("repos.add", { name: "x", url: `https://${other.host}/x`, tokenEnv: "MODEL_KEY" }),
    ).rejects.toThrow("No repo sends MODEL_KEY");
    await expect(member.call("repos.add", { name: "x", url: other.url })).rejects.toThrow("not HTTPS");
  });
});
