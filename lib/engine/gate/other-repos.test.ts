import { expect, test } from "vitest";
import { permissionBlock } from "#platform/config/blocks/permission.ts";
import { decide } from "./decide.ts";

const policy = {
  identity: "write",
  branch: "work/7",
  mode: "default",
  repeats: 0,
  rules: permissionBlock.parse({ edit: { "deploy/*": "deny" } }),
  repoRules: permissionBlock.parse({ read: { "main-keys/*": "deny" } }),
  otherRepos: [
    {
      path: "/repos/acme/lib",
      branch: "work-7",
      rules: permissionBlock.parse({ read: { "/keys/": "deny" }, bash: { "make release*": "ask" } }),
    },
  ],
};

test.each([
  ["cat /repos/acme/lib/keys/a", "refuse"],
  ["cd /repos/acme/lib/src && cat ../keys/a", "refuse"],
  ["git -C /repos/acme/lib/src show HEAD:keys/a", "refuse"],
  ["cat keys/a", "allow"],
  ["cat main-keys/a", "refuse"],
  ["cat /repos/acme/lib/main-keys/a", "allow"],
  ["echo x >/repos/acme/lib/deploy/prod.yaml", "refuse"],
  ["cat /repos/acme/lib/.env", "refuse"],
  ["make release -C /repos/acme/lib", "ask"],
  ["cd /repos/acme/lib && git push origin HEAD:work-7", "allow"],
  ["cd /repos/acme/lib && git push origin HEAD:main", "refuse"],
])("with a second repo, `%s` gets %s", (command, decision) => {
  expect(decide({ tool: "bash", input: { command } }, { needs: "read" }, policy).decision).toBe(decision);
});

test("an agent that reads may not change a second repo", () => {
  const call = { tool: "bash", input: { command: "rm /repos/acme/lib/a.txt" } };
  expect(decide(call, { needs: "read" }, { ...policy, identity: "read" }).rule).toBe("identity:read");
});
