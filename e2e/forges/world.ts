// One server with a forge of each kind, and a repo on each that has the kind's name.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { commit, git, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { DRIVERS, LABEL, WEBHOOK_SECRET } from "./drivers.ts";

export const KINDS = Object.keys(DRIVERS);
export const MAX_ROUNDS = 3;
export const forges = {};
export const people = {};
export let world;

/** ssh finds the home folder without $HOME, so this keeps the test's host key out of the real known_hosts. */
function pathWithOwnKnownHosts() {
  const folder = scratchFolder("ssh");
  writeFiles(folder, {
    ssh: `#!/bin/sh\nexec ${findProgram("ssh")} -o UserKnownHostsFile=${folder}/known_hosts "$@"\n`,
  });
  chmodSync(join(folder, "ssh"), 0o755);
  return `${folder}:${process.env.PATH}`;
}

beforeAll(async () => {
  await Promise.all(KINDS.map(async (kind) => Object.assign(forges, { [kind]: await DRIVERS[kind]() })));
  const { server: gitea } = forges.gitea;
  const secret = await gitea.addRepo(
    "secret",
    { "README.md": "# Secret\n" },
    { robo: "admin", alice: "write", rita: "read" },
  );
  forges.gitea.secret = secret;
  const byKind = (make) => Object.fromEntries(KINDS.map(make));
  const settings = { webhookSecretEnv: "HOOK_SECRET", pollSeconds: 2, label: LABEL, maxRounds: MAX_ROUNDS };
  world = await startWorld({
    env: {
      ...gitea.env,
      ...byKind((kind) => [`TOKEN_${kind}`, forges[kind].token]),
      HOOK_SECRET: WEBHOOK_SECRET,
      PATH: pathWithOwnKnownHosts(),
    },
    config: {
      forges: byKind((kind) => [
        `our-${kind}`,
        { kind, url: forges[kind].forgeUrl, tokenEnv: `TOKEN_${kind}`, ...settings },
      ]),
      repos: {
        ...byKind((kind) => [kind, { url: forges[kind].url }]),
        secret: { url: `${gitea.sshUrl}/acme/secret.git`, sshKeyFile: gitea.sshKey, access: { forge: true } },
      },
    },
  });
  for (const name of ["alice", "bob", "rita"]) {
    people[name] = await world.server.addUser(name);
    for (const kind of KINDS) await world.admin.call("users.link", { name, forge: `our-${kind}`, login: name });
  }
  // Gitea's webhook and the polling both report everything, and the other two forges are only polled.
  const config = {
    url: `${world.server.url}/api/forges/our-gitea/webhook`,
    content_type: "json",
    secret: WEBHOOK_SECRET,
  };
  await forges.gitea.api("acme", "POST /hooks", {
    type: "gitea",
    active: true,
    config,
    events: ["push", "issues", "pull_request", "status"],
  });
});
afterAll(async () => {
  await world?.stop();
  await Promise.all(Object.values(forges).map((forge) => forge.stop()));
});

/** Returns the runs in a repo that are not children, oldest first. */
export async function runsIn(filter) {
  const { runs } = await world.admin.call("runs.list", filter);
  return runs.filter(({ parent }) => !parent).toReversed();
}

/** Waits until there are this many such runs, and returns the last of them once it has ended. */
export async function nthRun(filter, count) {
  return world.admin.ended((await until(async () => (await runsIn(filter))[count - 1])).id);
}

export const headOf = ({ clone }, branch) => git(clone, "ls-remote", "origin", `refs/heads/${branch}`).slice(0, 40);

/** Pushes a commit as a person, on top of `from`. */
export function pushAsPerson({ clone }, branch, files, from = branch) {
  git(clone, "fetch", "-q", "origin", from);
  git(clone, "checkout", "-q", "--detach", "FETCH_HEAD");
  commit(clone, files);
  git(clone, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  return git(clone, "rev-parse", "HEAD");
}

export function fileOn({ clone }, branch, path) {
  git(clone, "fetch", "-q", "origin", branch);
  return git(clone, "show", `FETCH_HEAD:${path}`);
}
