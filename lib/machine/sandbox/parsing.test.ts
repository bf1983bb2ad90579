import { expect, test } from "vitest";
import { distributionSources, sourcesForSandbox } from "./base/from-apt.ts";
import { findRange } from "./ids.ts";
import { parseReference } from "./images/reference.ts";
import { locateCgroup } from "./limits/cgroup.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;

test.each([
  ["debian", "library/debian", "latest"],
  ["debian:12.5-slim", "library/debian", "12.5-slim"],
  ["team/app:v1", "team/app", "v1"],
  [`debian:12@${DIGEST}`, "library/debian", DIGEST],
])("%s is an image of the default registry", (name, repository, version) => {
  expect(parseReference(name)).toEqual({ registry: parseReference("a").registry, repository, version });
});

test("the default registry is the same whether or not a name spells it out", () => {
  const [, domain] = /^registry-1\.(\w+\.\w+)$/.exec(parseReference("debian").registry);
  expect(parseReference(`${domain}/debian`)).toEqual(parseReference("debian"));
});

test.each(["images.example.test", "localhost", "localhost:5000", "127.0.0.1:5000"])("%s is a registry", (registry) => {
  expect(parseReference(`${registry}/a/b:v1`)).toEqual({ registry, repository: "a/b", version: "v1" });
});

test.each(["Debian", "a/../b", "https://example.test/a", "a@sha256:1", "a:", "host:99999/a"])(
  "%s is refused",
  (name) => {
    expect(() => parseReference(name)).toThrow("is not an image's name");
  },
);

test("a user's range is found by name or by id, if it is large enough", () => {
  const file = "ann:100000:1000\r\nanna:200000:65536\n1001:300000:65536\nann:400000:65536\n";
  expect(findRange(file, { username: "ann", uid: 1000 })).toBe(400_000);
  expect(findRange(file, { username: "bob", uid: 1001 })).toBe(300_000);
  expect(findRange(file, { username: "cat", uid: 1002 })).toBeUndefined();
});

test("the base gets only the distribution's own sources, without their logins", () => {
  const targets = [
    "Debian|https://me:secret@mirror.example.test/debian/|bookworm|main",
    "Debian|https://me:secret@mirror.example.test/debian/|bookworm|main",
    "Vendor|https://vendor.example.test/|stable|main",
    "Debian|cdrom://disc/|bookworm|main",
  ].join("\n");
  expect(sourcesForSandbox(distributionSources(targets))).toBe(
    "deb https://mirror.example.test/debian/ bookworm main\n",
  );
});

test("the server's cgroup is found in either version, and in a container that mounts only its own", () => {
  const unified = "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";
  expect(locateCgroup("cpu", "0::/system.slice/app.service\n", unified)).toEqual({
    folder: "/sys/fs/cgroup/system.slice/app.service",
    version: 2,
  });
  const split = `${unified}\n31 25 0:27 /box /cg/cpuset rw - cgroup cgroup rw,cpuset\n32 25 0:28 /box /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct`;
  expect(locateCgroup("cpu", "3:cpuset:/box\n2:cpu,cpuacct:/box/app\n0::/\n", split)).toEqual({
    folder: "/cg/cpu/app",
    version: 1,
  });
  expect(locateCgroup("cpu", "2:cpu,cpuacct:/elsewhere\n", split)).toBeUndefined();
});
