import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GRANTS } from "#core/constants.ts";
import { createRepo, ROOT } from "#e2e/support/files.ts";
import { CLIENT_SECRET, cookieClient, startIdentityProvider } from "#e2e/support/identity-provider.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { connectMcp } from "#e2e/support/surfaces.ts";
import { FEATURES } from "#server/features.ts";

let server;
let admin;
let idp;
let config;

beforeAll(async () => {
  idp = await startIdentityProvider();
  const client = { clientId: "switchboard", clientSecretEnv: "CLIENT_SECRET" };
  config = {
    defaults: { model: "anthropic/unused" },
    signIn: {
      allow: ["Team.test", "guest@other.test"],
      oidc: { ...client, issuer: idp.url },
      github: { ...client, url: idp.url },
      slack: { ...client, team: "T1" },
    },
  };
  const env = { CLIENT_SECRET, GITHUB_API_URL: idp.url, SLACK_API_URL: `${idp.url}/api/` };
  server = await new Switchboard({ config, env }).start();
  ({ admin } = server);
});
afterAll(async () => {
  await server?.stop();
  idp?.close();
});

async function holder(name, ...grants) {
  const person = await server.addUser(name);
  if (grants.length > 0) await admin.call("users.grant", { name, grants });
  return person;
}

const refusal = (promise) =>
  promise.then(
    () => "allowed",
    ({ status }) => status,
  );

describe("the walk", () => {
  const commands = FEATURES.flatMap((feature) => feature.commands ?? []);
  const filesNamed = (name) =>
    globSync(`**/${name}`, { cwd: join(ROOT, "app") }).filter((file) => !file.startsWith("_"));
  const pathOf = (file) =>
    join(
      "/",
      dirname(file)
        .replace(/\(.*?\)|^\.$/g, "")
        .replace(/\[+.*?\]+/g, "x"),
    );
  const anonymous = (path, method) =>
    fetch(server.url + path, { method, redirect: "manual", body: method === "POST" ? "{}" : undefined });

  /** All that answers without an identity. */
  const OPEN = /^\/(healthz$|login|api\/auth\/x$)/;

  test("every route refuses a stranger", async () => {
    const answers = {};
    for (const file of filesNamed("route.ts").filter((one) => !OPEN.test(pathOf(one)))) {
      const methods = readFileSync(join(ROOT, "app", file), "utf8").match(/\b(GET|POST|PUT|PATCH|DELETE)\b/g);
      for (const method of methods) {
        const { status, headers } = await anonymous(pathOf(file), method);
        // A download that a page links to sends a stranger to sign in, as the page does.
        const location = headers.get("location")?.replace(server.url, "");
        answers[`${method} ${pathOf(file)}`] = location?.startsWith("/login") ? 401 : status;
      }
    }
    expect(answers).toMatchObject({ "POST /api/mcp": 401, "POST /api/x": 401 });
    // A webhook whose secret is not set takes nothing from anyone, and may say so with another status.
    const isRefusal = ([route, status]) =>
      [401, 403].includes(status) || (/slack|webhook/.test(route) && [400, 404, 503].includes(status));
    expect(Object.entries(answers).filter((answer) => !isRefusal(answer))).toEqual([]);
  });

  test("every page sends a stranger to sign in, and none breaks for a member", async () => {
    const member = await holder("reader");
    const paths = filesNamed("page.tsx")
      .map(pathOf)
      .filter((path) => !OPEN.test(path));
    expect(paths).toContain("/settings/channels/x");
    for (const path of paths) {
      expect.soft((await anonymous(path, "GET")).headers.get("location"), path).toMatch(/^\/login/);
      expect.soft((await member.request(path)).status, path).toBeLessThan(500);
    }
    expect(await (await member.request("/settings/deployment")).text()).not.toMatch(/Audit log|Add person/);
  });

  test("every command refuses a stranger, and one for pages alone is not found", async () => {
    for (const { name, internal } of commands) {
      expect.soft((await anonymous(`/api/${name}`, "POST")).status, name).toBe(401);
      if (internal) expect.soft((await admin.post(name)).status, name).toBe(404);
    }
  });

  test.each(GRANTS)("every command that needs %s refuses someone who holds all the other grants", async (grant) => {
    const person = await holder(`without-${grant.replace(":", "-")}`, ...GRANTS.filter((other) => other !== grant));
    const mcp = await connectMcp(server, person.token);
    for (const { name } of commands.filter((one) => one.grant === grant && !one.internal)) {
      const words = name.split(".");
      const answers = await Promise.all([
        person.post(name),
        person.post("cli", { argv: words, stdin: "" }),
        ...(words.length > 1 ? [person.post("ask", { text: words.join(" ") })] : []),
      ]);
      expect.soft(answers[0].status, name).toBe(403);
      const texts = await Promise.all(answers.map((answer) => answer.text()));
      texts.push((await mcp.callTool({ name: words.join("_") })).content[0].text);
      for (const text of texts) expect.soft(text, name).toContain(`This needs the ${grant} grant`);
    }
    await mcp.close();
    expect(await refusal(person.call("audit.list"))).toBe(403);
  });
});

describe("grants", () => {
  test("a grant applies to a token at once, and so does taking it away", async () => {
    const person = await holder("granted");
    const { stdout } = await server.cli(["users", "grant", "granted", "users:write", "config:write"]);
    expect(stdout).toBe("granted: config:write, users:write\n");
    expect((await person.call("users.list")).users).toContainEqual(
      expect.objectContaining({ name: "admin", admin: true }),
    );
    await admin.call("users.revoke", { name: "granted", grants: ["users:write"] });
    expect(await refusal(person.call("users.list"))).toBe(403);
    const { entries, before } = await admin.call("audit.list", { limit: 1 });
    expect(entries).toMatchObject([{ actor: "admin", action: "users.revoke", detail: { name: "granted" } }]);
    expect((await admin.call("audit.list", { limit: 1, before })).entries[0].action).toBe("users.grant");
  });

  test("users:write leads to no more than its holder has", async () => {
    const clerk = await holder("clerk", "users:write", "repos:write");
    await holder("senior", "gate:bypass");
    for (const [name, input] of [
      ["users.grant", { name: "clerk", grants: ["config:write"] }],
      ["users.grant", { name: "clerk", grants: ["admin"] }],
      ["users.add", { name: "puppet", admin: true }],
      ["users.revoke", { name: "admin", grants: ["admin"] }],
      ["users.disable", { name: "senior" }],
      ["users.link", { name: "admin", email: "clerk@team.test" }],
      ["login", { user: "senior" }],
      ["tokens.create", { user: "senior" }],
      ["tokens.list", { user: "senior" }],
    ])
      expect.soft(await refusal(clerk.call(name, input)), name).toBe(403);

    await clerk.call("users.add", { name: "invited" });
    const invited = server.as((await admin.call("tokens.create", { user: "invited" })).token);
    const client = server.as((await invited.call("clients.add", { name: "kept" })).token);
    expect(await refusal(client.call("memory/status"))).toBe("allowed");
    expect(await clerk.call("users.grant", { name: "invited", grants: ["repos:write"] })).toMatchObject({
      signedOut: false,
    });
    expect(await admin.call("users.grant", { name: "invited", grants: ["admin"] })).toMatchObject({ signedOut: true });
    expect(await refusal(invited.call("runs.list"))).toBe(401);
    expect(await refusal(client.call("memory/status"))).toBe(401);
    await admin.call("users.revoke", { name: "invited", grants: ["admin"] });
  });

  test("an invited person is signed out before a repo or a group in the file gives them more than their inviter", async () => {
    const inviter = await holder("inviter", "users:write");
    async function invite(name) {
      await inviter.call("users.add", { name });
      return server.as((await admin.call("tokens.create", { user: name })).token);
    }
    const [added, listed, grouped] = [await invite("added"), await invite("listed"), await invite("grouped")];
    const vault = { name: "vault", url: createRepo({ "a.txt": "a\n" }), read: ["added"] };
    expect(await admin.call("repos.add", vault)).toMatchObject({ signedOut: ["added"] });
    await admin.call("repos.access", { name: "vault", read: ["listed", "inviter"] });
    expect(await refusal(listed.call("runs.list"))).toBe("allowed");
    await admin.call("repos.access", { name: "vault", read: ["inviter"], write: ["listed"] });
    expect(await refusal(grouped.call("runs.list"))).toBe("allowed");
    server.writeConfig({ ...config, groups: { leads: { members: ["grouped"], grants: ["runs:write"] } } });
    expect(await admin.call("config.reload")).toMatchObject({ signedOut: ["grouped"] });
    for (const person of [added, listed, grouped]) expect(await refusal(person.call("runs.list"))).toBe(401);
    server.writeConfig(config);
    await admin.call("config.reload");
    await admin.call("repos.remove", { name: "vault" });
  });

  test("the last admin stays", async () => {
    expect(await refusal(admin.call("users.revoke", { name: "admin", grants: ["admin"] }))).toBe(409);
    expect(await refusal(admin.call("users.disable", { name: "admin" }))).toBe(409);
    expect((await admin.call("users.list")).users.filter((user) => user.admin)).toMatchObject([{ disabled: false }]);
  });
});

describe("tokens", () => {
  test("a token ends when it expires or is revoked, and only its owner or an admin can revoke it", async () => {
    const [owner, other] = [await holder("owner"), await holder("other")];
    const brief = await owner.call("tokens.create", { expires: "1s" });
    await expect.poll(() => refusal(server.as(brief.token).call("runs.list"))).toBe(401);

    const { id, token } = await owner.call("tokens.create", { label: "ci", expires: "never" });
    const { tokens } = await owner.call("tokens.list");
    expect(tokens).toMatchObject([{ id, label: "ci", expiresAt: null }, { expiresAt: expect.any(String) }]);
    expect(JSON.stringify([tokens, await admin.call("audit.list")])).not.toContain(token);
    expect(await refusal(other.call("tokens.revoke", { id }))).toBe(404);
    expect(await refusal(server.as(token).call("runs.list"))).toBe("allowed");
    await owner.call("tokens.revoke", { id });
    expect(await refusal(server.as(token).call("runs.list"))).toBe(401);
  });

  test("a sign-in link is no bearer", async () => {
    const token = new URL((await holder("linked")).link).searchParams.get("token");
    expect(await refusal(server.as(token).call("runs.list"))).toBe(401);
  });

  test("one person past the rate limit gets 429, and nobody else does", async () => {
    const [hasty, calm] = [await holder("hasty"), await holder("calm")];
    server.writeConfig({ ...config, api: { requestsPerMinute: 2 } });
    await admin.call("config.reload");
    const answers = await Promise.all([1, 2, 3].map(() => hasty.post("help")));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 429]);
    expect((await calm.post("help")).status).toBe(200);
    server.writeConfig(config);
    await admin.call("config.reload");
  });
});

describe("signing in", () => {
  const verified = (sub, email, more) => ({ sub, email, email_verified: true, ...more });
  const inSlack = (team, sub, email) => verified(sub, email, { "https://slack.com/team_id": team });
  const onGitHub = (id, ...emails) => ({ id, login: `login${id}`, emails });

  async function signIn(provider, person) {
    idp.next = person;
    const browser = cookieClient(server.url);
    return { ...browser, at: await browser.signIn(provider), name: await browser.whoAmI() };
  }

  test("a listed person is one user through every provider", async () => {
    const email = "dev@team.test";
    for (const [provider, person] of [
      ["oidc", verified("1", "Dev@Team.test")],
      ["oidc", verified("1", "renamed@team.test", { sparse: true })],
      ["oidc", { sub: "entra 1", email, xms_edov: true }],
      ["oidc", { sub: "entra 2", email, xms_edov: "1" }],
      ["slack", inSlack("T1", "U1", email)],
      ["github", onGitHub(7, { email: "dev@home.test", verified: true }, { email, verified: true })],
    ])
      expect(await signIn(provider, person)).toMatchObject({ at: "/", name: email });
    const user = (await admin.call("users.list")).users.find(({ name }) => name === email);
    expect(user).toMatchObject({ admin: false, grants: [], accounts: expect.arrayContaining(["github login7"]) });
    await admin.call("users.add", { name: "impostor" });
    for (const account of [{ slack: "U1" }, { githubId: 7 }])
      await expect(admin.call("users.link", { name: "impostor", ...account })).rejects.toThrow(`is linked to ${email}`);
  });

  test.each([
    ["another domain", "oidc", verified("2", "a@other.test")],
    ["a domain that only ends alike", "oidc", verified("3", "a@evilteam.test")],
    ["a subdomain", "oidc", verified("4", "a@x.team.test")],
    ["an address that is not verified", "oidc", { sub: "5", email: "a@team.test" }],
    ["an Entra address whose domain is not verified", "oidc", { sub: "5", email: "a@team.test", xms_edov: false }],
    [
      "an address said to be unverified",
      "oidc",
      verified("5", "a@team.test", { email_verified: false, xms_edov: true }),
    ],
    ["another Slack workspace", "slack", inSlack("T2", "U2", "a@team.test")],
    ["an address that GitHub has not verified", "github", onGitHub(8, { email: "a@team.test", verified: false })],
  ])("%s is refused", async (_name, provider, person) => {
    expect(await signIn(provider, person)).toMatchObject({ at: "/login?error=AccessDenied", name: undefined });
  });

  test("an account that an admin has linked signs in as that user, and a name that matches does not", async () => {
    await admin.call("users.add", { name: "known" });
    idp.logins.Known = { id: 9, login: "Known" };
    expect((await admin.call("users.link", { name: "known", github: "@Known" })).accounts).toEqual(["github Known"]);
    await expect(admin.call("users.link", { name: "known", github: "nobody" })).rejects.toThrow(
      "GitHub has no /users/nobody",
    );
    expect((await signIn("github", onGitHub(9, { email: "guest@other.test", verified: true }))).name).toBe("known");

    await admin.call("users.add", { name: "chief@team.test" });
    expect((await signIn("oidc", verified("6", "chief@team.test"))).name).toMatch(/^chief@team\.test-\w+$/);
  });

  test("a cookie serves our own pages only, and is worthless after signing out", async () => {
    const browser = await signIn("oidc", verified("10", "out@team.test"));
    const headers = { cookie: browser.cookie(), origin: server.url };
    for (const path of ["/api/login", "/api/mcp", "/api/auth/signout"])
      expect((await browser.request(path, { method: "POST", headers: { origin: "https://other.test" } })).status).toBe(
        403,
      );
    expect((await browser.request("/api/auth/signout", { method: "POST" })).headers.get("location")).toBe("/login");
    expect((await fetch(`${server.url}/api/login`, { method: "POST", headers })).status).toBe(401);
  });

  test("a disabled person is out at once, and stays out until enabled", async () => {
    const person = verified("11", "left@team.test");
    const browser = await signIn("oidc", person);
    await admin.call("users.disable", { name: person.email });
    expect(await browser.whoAmI()).toBeUndefined();
    expect((await signIn("oidc", person)).at).toBe("/login?error=disabled");
    await admin.call("users.enable", { name: person.email });
    expect(await browser.whoAmI()).toBeUndefined();
    expect((await signIn("oidc", person)).name).toBe(person.email);
  });
});
