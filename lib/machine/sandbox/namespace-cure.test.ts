import { expect, test } from "vitest";
import { namespaceCure } from "./namespace-cure.ts";

const cureFor = (settings, rest) => namespaceCure({ setting: (name) => settings[name], ...rest });
const UBUNTU = { "kernel.apparmor_restrict_unprivileged_userns": "1", "kernel.unprivileged_userns_clone": "1" };

test("on Ubuntu 24.04 the cure is one command on a line of its own, which lasts past a reboot", () => {
  expect(cureFor(UBUNTU, { lacksUidmap: true }).split("\n")[1]).toBe(
    "sudo sh -c 'echo kernel.apparmor_restrict_unprivileged_userns=0 >> /etc/sysctl.d/60-switchboard.conf && sysctl -p /etc/sysctl.d/60-switchboard.conf && apt-get update && apt-get install -y uidmap'",
  );
});

test("the cure changes only the settings that block", () => {
  const cure = cureFor({ "kernel.apparmor_restrict_unprivileged_userns": "0", "user.max_user_namespaces": "0" });
  expect(cure).toContain("echo user.max_user_namespaces=15000");
  expect(cure).not.toMatch(/apparmor|apt-get/);
});

test("in a container, the cure names the host's setting or else the container's options", () => {
  expect(cureFor(UBUNTU, { isContainer: true })).toContain("on the container's host");
  expect(cureFor({}, { isContainer: true })).toContain("compose.yaml");
});
