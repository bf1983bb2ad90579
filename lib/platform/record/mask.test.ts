import { expect, test } from "vitest";
import { addSecret, mask, maskAll, registerSecretSource } from "./mask.ts";

const variables = {
  ODD_NAME: 'named/"value"-1',
  SLACK_BOT_TOKEN: "xoxb-123-abcdef",
  DATABASE_URL: "postgres://app:pw-4-database@db/app",
  GITHUB_APP_PRIVATE_KEY: "-----BEGIN KEY-----\\nAAAAline1AAAA\\nBBBBline2BBBB\\n-----END KEY-----",
  POSTGRES_PASSWORD: "postgres",
  TLS_KEY: "/etc/tls/site.key",
  EDITOR: "nano-editor",
};
const config = { current: { variables, providers: { local: { apiKeyEnv: "ODD_NAME" } } } };
registerSecretSource({ config, secrets: { session: "session-secret-1" } });

test.each([
  variables.ODD_NAME,
  JSON.stringify(variables.ODD_NAME).slice(1, -1),
  encodeURIComponent(variables.ODD_NAME),
  variables.SLACK_BOT_TOKEN,
  btoa(variables.SLACK_BOT_TOKEN),
  "pw-4-database",
  "BBBBline2BBBB",
  "session-secret-1",
  `run_abc123.2.${"x".repeat(43)}`,
])("%s is masked", (secret) => expect(mask(`a ${secret} b`)).toBe("a [secret] b"));

test("ordinary words, paths and other variables stay", () => {
  const text = "postgres /etc/tls/site.key nano-editor -----BEGIN KEY-----";
  expect(mask(text)).toBe(text);
});

test("a value keeps its shape", () => {
  expect(maskAll([{ input: { "pw-4-database": ["pw-4-database", 1, null] } }])).toEqual([
    { input: { "[secret]": ["[secret]", 1, null] } },
  ]);
});

test("a secret is known as soon as it is made or loaded", () => {
  addSecret("ghs_minted1");
  config.current = { providers: {}, variables: { NEW_TOKEN: "reloaded-2" } };
  expect(mask("ghs_minted1 reloaded-2")).toBe("[secret] [secret]");
});
