import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { followFolderScript, moveEnvironment, withToolchainsOf } from "./other-repos.ts";

const python = (from, variables) => ({
  root: "/workspace",
  mounts: { "/opt/toolchains/python": from },
  path: ["/home/agent/.venv/bin", "/opt/toolchains/python/commands"],
  variables: { VIRTUAL_ENV: "/home/agent/.venv", ...variables },
  services: { db: { command: "serve /workspace/data ./workspace /workspaces https://example.com/workspace" } },
  setup: { toolSteps: [{ command: "python3 -m venv /home/agent/.venv" }], install: { steps: [] } },
  inputs: [],
});
const main = python("3.12", { ONLY_MAIN: "1" });
const lib = moveEnvironment(python("3.9", { QUOTED: "it's $HOME" }), "/repos/acme/lib");

test("another repo's environment has folders of its own, so two repos can use two versions of a tool", () => {
  expect(lib.setup.toolSteps).toEqual([{ command: "python3 -m venv /home/repos/acme/lib/.venv" }]);
  expect(lib.services).toEqual({
    "acme-lib.db": { command: "serve /repos/acme/lib/data ./workspace /workspaces https://example.com/workspace" },
  });
  expect(withToolchainsOf(main, [lib]).mounts).toEqual({
    "/opt/toolchains/python": "3.12",
    "/opt/repos/acme/lib/python": "3.9",
  });
});

test("a shell takes the environment of the repo that it enters, and keeps it outside every repo", () => {
  const show = `echo "$HOME $VIRTUAL_ENV \${ONLY_MAIN-} \${QUOTED-} \${PATH%%:*}"`;
  const visits = ["/repos/acme/lib/src", "/tmp", "/workspace", "/repos/acme/library"];
  const script = [followFolderScript(main, [lib]), ...visits.map((folder) => `PWD=${folder}; _enter; ${show}`)];
  const env = { ...main.variables, HOME: "/home/agent", PATH: [...main.path, "/usr/bin", "/bin"].join(":") };
  const inLib = "/home/repos/acme/lib /home/repos/acme/lib/.venv  it's $HOME /home/repos/acme/lib/.venv/bin\n";
  const inMain = "/home/agent /home/agent/.venv 1  /home/agent/.venv/bin\n";
  expect(String(execFileSync("bash", ["-euc", script.join("\n")], { env }))).toBe(inLib + inLib + inMain + inMain);
});
