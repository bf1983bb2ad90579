import { expect, test } from "vitest";
import { addressOf, isServedByGitHub } from "./address.ts";

const settings = (GITHUB_API_URL, repos = {}) => ({ variables: { GITHUB_API_URL }, repos });
const ENTERPRISE = "https://git.example.test/api/v3/";

test.each([
  [undefined, "https://github.com/acme/api.git", "acme/api"],
  [undefined, "https://GitHub.com/acme/api.js/", "acme/api.js"],
  [undefined, "git@github.com:acme/api.git", "acme/api"],
  [undefined, "ssh://git@ssh.github.com:443/acme/api", "acme/api"],
  [undefined, "https://github.com.example.test/acme/api", undefined],
  [undefined, "https://github.com/acme/api/tree/main", undefined],
  [undefined, "/acme/api", undefined],
  [ENTERPRISE, "git@git.example.test:acme/api.git", "acme/api"],
  [ENTERPRISE, "https://github.com/acme/api", undefined],
  ["https://api.acme.ghe.com", "https://acme.ghe.com/acme/api", "acme/api"],
])("with the API at %s, %s is %s", (api, url, expected) => {
  const address = addressOf(settings(api), { name: "api", url });
  expect(address && `${address.owner}/${address.repo}`).toBe(expected);
});

test("a mirror can be given its name on GitHub, and still gets no credential", () => {
  const config = settings(undefined, { api: { fullName: "acme/api" } });
  const url = "https://mirror.example.test/api.git";
  expect(addressOf(config, { name: "api", url })).toEqual({ owner: "acme", repo: "api" });
  expect(isServedByGitHub(config, url)).toBe(false);
});

test.each([
  [undefined, "https://github.com/acme/api", true],
  [undefined, "http://github.com/acme/api", false],
  [undefined, "https://github.com:8443/acme/api", false],
  [ENTERPRISE, "https://github.com/acme/api", false],
])("with the API at %s, git sends the credential to %s: %s", (api, url, expected) =>
  expect(isServedByGitHub(settings(api), url)).toBe(expected),
);
