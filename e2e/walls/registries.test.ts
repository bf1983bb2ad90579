import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createRepo, SAMPLE_FILES, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { startRegistry } from "#e2e/support/sites.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { createAuthority, issueCertificate } from "#machine/egress/authority.ts";

let world, registry;
const methodsSeen = () => [...new Set(registry.requests.map(({ method }) => method))];

beforeAll(async () => {
  const authority = await createAuthority();
  registry = await startRegistry(["left"], await issueCertificate(authority, "127.0.0.1"));
  const host = scratchFolder("host");
  writeFiles(host, { "ca.pem": authority.cert });
  const setup = `npm ci; curl -sS --fail -T package.json ${registry.url}/left`;
  world = await startWorld({
    files: { ...SAMPLE_FILES, "package.json": JSON.stringify({ name: "app", version: "1.0.0" }) },
    env: { npm_config_registry: `${registry.url}/`, PIP_CERT: join(host, "ca.pem") },
    config: () => ({ repos: { uploads: { url: createRepo(registry.project("left")), setup } } }),
  });
});
afterAll(async () => {
  await world?.stop();
  registry?.close();
});

async function play(input, ...steps) {
  const { events, requests } = await world.play({ repo: "app", ...input }, ...steps, "Done.");
  const ofType = (type) => events.filter((event) => event.type === type);
  return { results: resultsIn(requests.at(-1)), calls: ofType("tool_call"), refusals: ofType("tool_refused") };
}

test.each(FEATURE_HARNESSES)("on %s, an install works, and an upload is refused on its call", async (channel) => {
  const { results, calls, refusals } = await play(
    { channel },
    bash(`npm install left && node -p 'require("left")' && grep resolved package-lock.json`),
    bash(`curl -sS -o /dev/null -X PUT --data-binary @package.json ${registry.url}/app`),
  );
  expect(results[0]).toContain("left works");
  expect(results[0]).toContain(`"resolved": "${registry.url}/left/-/left-1.0.0.tgz"`);
  expect(results[1]).toContain("registries are read-only");
  expect(refusals).toMatchObject([{ rule: "egress:read-only", callId: calls[1].callId }]);
  expect(methodsSeen()).toEqual(["GET"]);
});

test("an install that asks for an audit still succeeds", async () => {
  const { results } = await play({}, bash("npm install --audit left; echo status $?"));
  expect(results[0]).toMatch(/added 1 package.*status 0.*refused a POST request/s);
  expect(methodsSeen()).toEqual(["GET"]);
});

test("programs trust the proxy with or without their variables, and cannot find its key", async () => {
  const { results } = await play(
    {},
    bash(`env -i curl -sS ${registry.url}/left`),
    bash(`git ls-remote ${registry.url}/none.git`),
    bash("cat /opt/certificates/* | grep -ao 'BEGIN [A-Z ]*' | sort -u"),
    bash("cat $SWITCHBOARD_CA_FILE"),
  );
  expect(results[0]).toContain("dist-tags");
  expect(results[1]).toContain("not found");
  expect(results[2].trim()).toBe("BEGIN CERTIFICATE");
  const { cert } = JSON.parse(readFileSync(join(world.server.home, "sandbox-ca.json"), "utf8"));
  expect(results[3].trim()).toBe(cert.trim());
});

test("a setup command can install, but not upload", async () => {
  const { run } = await world.play({ repo: "uploads" }, bash("true"), "Done.");
  expect(run).toMatchObject({ status: "failed", error: expect.stringMatching(/added 1 package.*refused a PUT/s) });
  expect(methodsSeen()).toEqual(["GET"]);
});
