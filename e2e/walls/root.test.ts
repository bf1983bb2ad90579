import { existsSync, globSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createRepo, SAMPLE_FILES, scratchFolder } from "#e2e/support/files.ts";
import { layerOf, startImageRegistry } from "#e2e/support/image-registry.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { ofType } from "#e2e/support/runs.ts";
import { startSite } from "#e2e/support/sites.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { probeSandbox, rootProblem } from "#machine/sandbox/probe.ts";

const SETUP_TOKEN = "setup-canary-71c9aa";
await probeSandbox(scratchFolder("probe"));
let world, registry, unlisted;

const SETUP = `
mkdir -p deps/left lib/cache ~/.cache
date +%s%N | tee deps/left/built lib/cache/built ~/.cache/built >generated.txt
if [ -w /etc ]; then cp generated.txt /etc/built; echo "$SETUP_TOKEN" >/etc/login; fi
ln -s "https://$SETUP_TOKEN@example.test" ~/.cache/link
mkdir ~/.cache/for-$SETUP_TOKEN`;

beforeAll(async () => {
  unlisted = await startSite();
  const files = { "etc/os-release": "ID=tiny\n", "srv/deleted": "", "srv/kept": "", "data/old": "", "swap/inner": "" };
  const changes = { "srv/.wh.deleted": "", "data/.wh..wh..opq": "", "data/new": "", swap: "now a file\n" };
  registry = await startImageRegistry({
    "team/tiny": { layers: [layerOf(files, ["/bin/sh"]), layerOf(changes)], env: ["FLAVOUR=mint"] },
    corrupt: { layers: [layerOf({ a: "" })], isCorrupt: true },
    foreign: { layers: [], architecture: "s390x" },
  });
  const withImage = (image) => ({ url: createRepo({ ".switchboard.yaml": `environment:\n  image: ${image}\n` }) });
  const built = createRepo({ ...SAMPLE_FILES, "lib/a.js": "", ".gitignore": "deps\ncache\n" });
  world = await startWorld({
    env: { SETUP_TOKEN },
    config: {
      egress: { allow: [registry.host, registry.storage.host] },
      repos: {
        built: { url: built, setup: SETUP, setupEnv: ["SETUP_TOKEN"] },
        broken: { url: built, setup: 'echo "$SETUP_TOKEN" >left-behind; exit 1', setupEnv: ["SETUP_TOKEN"] },
        tiny: { ...withImage(`${registry.host}/team/tiny:v1`), setup: "echo ran >/etc/setup" },
        corrupt: withImage(`${registry.host}/corrupt:v1`),
        foreign: withImage(`${registry.host}/foreign:v1`),
        missing: withImage(`${registry.host}/missing:v1`),
        private: withImage(`${unlisted.host}/team/tiny:v1`),
      },
    },
  });
});
afterAll(async () => {
  await world?.stop();
  for (const site of [registry, unlisted]) site?.close();
});

async function play(input, ...steps) {
  const played = await world.play({ repo: input.thread ? undefined : "app", ...input }, ...steps, "Done.");
  return { ...played, results: resultsIn(played.requests.at(-1)).slice(-steps.length) };
}

const systemCheck = async () => (await world.admin.call("doctor")).checks.find(({ name }) => name === "sandbox system");

async function withHostSystem(work) {
  const configure = (config) => {
    world.server.writeConfig(config);
    return world.admin.call("config.reload");
  };
  await configure({ ...world.config, sandbox: { base: "host" } });
  await work().finally(() => configure(world.config));
}

const INSTALL = `
mkdir -p /tmp/demo/DEBIAN && cd /tmp
printf '%s\\n' 'Package: demo' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: A demo' >demo/DEBIAN/control
printf '#!/bin/sh\\nuseradd --system demo\\ninstall -d -o demo -m 700 /var/lib/demo\\n' >demo/DEBIAN/postinst
chmod +x demo/DEBIAN/postinst
{ dpkg-deb -b demo && sudo apt-get install ./demo.deb; } >log 2>&1 || cat log
sudo -u demo sh -c 'whoami | tee /var/lib/demo/file; touch /etc/denied' 2>&1`;

describe("a writable root", () => {
  const rootTest = (name, body) =>
    test(name, async ({ skip }) => {
      skip(rootProblem() !== undefined, rootProblem()?.cause);
      await body();
    });

  rootTest("has the usual tools, and keeps what a thread installs for that thread alone", async () => {
    expect((await systemCheck()).detail).toContain("is root in a writable copy");
    const first = await play(
      {},
      bash(`echo 'int main(){}' | cc -xc - -o /tmp/a && /tmp/a && id -u && python -c 'import ssl' && node -p 1+1`),
      bash(INSTALL),
      call("write", { path: "/etc/demo.conf", content: "port=1\n" }),
      call("edit", { path: "/etc/demo.conf", edits: [{ oldText: "1", newText: "2" }] }),
      bash("echo work >>README.md; chown -R demo /workspace; chmod 700 /workspace"),
    );
    expect(first.results.slice(0, 2)).toEqual(["0\n2\n", expect.stringMatching(/^demo\n.*Permission denied/)]);
    expect(ofType(first.events, "approval_requested")).toEqual([]);
    expect(existsSync("/etc/demo.conf")).toBe(false);
    expect((await world.admin.call("runs.diff", { id: first.run.id })).diff).toContain("+work");

    const look = [bash("cat /var/lib/demo/file"), call("read", { path: "/etc/demo.conf" })];
    const later = await play({ thread: first.run.thread }, ...look);
    expect(later.results).toEqual(["demo\n", expect.stringContaining("port=2")]);
    expect((await play({}, ...look)).results).toEqual([
      expect.stringContaining("No such file"),
      expect.stringContaining("There is no file"),
    ]);
  });

  rootTest("shares one set-up's result among threads, without copying it and without its secret", async () => {
    const look = bash("cat deps/left/built lib/cache/built ~/.cache/built /etc/built generated.txt | uniq -c");
    const first = await play(
      { repo: "built" },
      look,
      bash("ls ~/.cache"),
      bash("cat /etc/login; rm -rf deps /etc/built; echo mine >lib/cache/built; git mv src source; git status -s"),
    );
    expect(first.results).toEqual([
      expect.stringMatching(/^ +5 \d+\n$/),
      "built\n",
      expect.stringMatching(/No such file.*\nR {2}src\/sum.js -> source\/sum.js\n\?\? generated.txt\n$/),
    ]);
    expect(JSON.stringify(first.events)).toContain("which were removed: /etc/login");
    expect(JSON.stringify(first.events)).not.toContain(SETUP_TOKEN);
    const { diff } = await world.admin.call("runs.diff", { id: first.run.id });
    expect(diff.match(/^diff .*/gm)).toEqual(["diff --git a/src/sum.js b/source/sum.js"]);

    const second = await play({ repo: "built" }, look);
    expect(second.results[0]).toBe(first.results[0]);
    expect(globSync(join(world.server.home, "*/*/tree/deps/left/built"))).toHaveLength(1);

    const forced = await play(
      { repo: "built" },
      bash("git add -f deps lib/cache; git commit -qm Vendor; git push -q"),
      bash("git rm -q lib/cache/built; git commit -qm Less; git push -q; git status -s; rm generated.txt"),
    );
    expect(forced.run.deliveries).toMatchObject([{ commits: 2, uncommitted: 0 }]);
    expect(ofType(forced.events, "files_changed").map(({ paths }) => paths)).toEqual([
      ["deps/left/built", "lib/cache/built"],
      ["generated.txt", "lib/cache/built"],
    ]);
    // A thread that began with layers still has its dependencies when the server no longer mounts them.
    await withHostSystem(async () => {
      for (const { run } of [first, second]) {
        const { results } = await play({ thread: run.thread }, bash("cat deps/left/built"));
        expect(results[0]).toMatch(/^\d+\n$/);
      }
    });
  });

  rootTest("can be any image, even one with no bash or git, which is downloaded once", async () => {
    const look = bash("cat /etc/os-release /etc/setup /swap; echo $FLAVOUR /srv/* /data/*; node -p 1+1");
    const { run, results } = await play(
      { repo: "tiny" },
      look,
      bash("git commit -q --allow-empty -m Tiny && git push -q"),
      call("grep", { pattern: "^environment", path: ".switchboard.yaml" }),
    );
    expect(run.error).toBeNull();
    expect(results[0]).toBe("ID=tiny\nran\nnow a file\nmint /srv/kept /data/new\n2\n");
    expect(results[2]).toContain("1:environment:");
    expect(run.deliveries).toMatchObject([{ commits: 1, unpushed: 0 }]);
    const downloads = registry.storage.requests.length;
    expect((await play({ repo: "tiny" }, look)).results).toEqual([results[0]]);
    expect(registry.storage.requests).toHaveLength(downloads);
  });

  rootTest("is refused with the cause if its image is corrupt, foreign, missing or at a private address", async () => {
    const causes = {
      corrupt: "does not match its digest",
      foreign: "is not built for linux/",
      missing: "has no such image",
      private: "egress.allow",
    };
    for (const [repo, cause] of Object.entries(causes))
      expect((await world.play({ repo }, bash("true"))).run.error).toContain(cause);
    expect(unlisted.requests).toEqual([]);
  });
});

test("a set-up that fails leaves nothing on the disk", async () => {
  expect((await world.play({ repo: "broken" }, bash("true"))).run.error).toContain("failed with exit code 1");
  expect(globSync(join(world.server.home, "setups/*/tree/left-behind"))).toEqual([]);
});

test("the host's system is read-only, has its own openssl and a /var/tmp, and gets the set-up's files", () =>
  withHostSystem(async () => {
    expect((await systemCheck()).detail).toContain("sandbox.base asks for that");
    const { results } = await play(
      { repo: "built" },
      bash("touch /usr/x; id -u"),
      bash(
        "touch /var/tmp/x && cat deps/left/built ~/.cache/built generated.txt | uniq -c; ! type -a openssl | grep /opt",
      ),
    );
    expect(results).toEqual([expect.stringMatching(/Read-only.*\n[1-9]\d*\n$/), expect.stringMatching(/^ +3 \d+\n$/)]);
  }));

test.each(FEATURE_HARNESSES)(
  "the host of %s has a network of its own, in which only the server's port leads out",
  async (channel) => {
    const { run } = await world.play({ channel }, "Hello.");
    const host = `/proc/${run.facts.pid}`;
    expect(run.status).toBe("succeeded");
    expect(readlinkSync(`${host}/ns/net`)).not.toBe(readlinkSync("/proc/self/ns/net"));
    expect(readFileSync(`${host}/net/dev`, "utf8")).not.toMatch(/^ *(eth|en|wl)\w*:/m);
    const listening = [...readFileSync(`${host}/net/tcp`, "utf8").matchAll(/:(\w{4}) 0+:0000 0A/g)];
    const ports = listening.map(([, port]) => Number.parseInt(port, 16));
    expect(ports).toContain(Number(new URL(world.server.url).port));
    expect(ports).toHaveLength(channel === "pi" ? 1 : 2);
    expect(readFileSync(`${host}/status`, "utf8")).toMatch(/^Seccomp:\s+2$/m);
  },
);
