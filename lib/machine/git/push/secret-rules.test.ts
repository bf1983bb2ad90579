import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { findSecrets } from "./secret-rules.ts";

// Each is put together here, so that scanners do not take this file for a leak.
const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs1",
  format: "pem",
});

test.each([
  ["github", ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_")],
  ["aws", ["AKIA", "QYLPMN5HHHFPZAM2"].join("")],
  ["slack", ["xoxb", "2345678901234", "2345678901234", "Zk3mQ8vLx2Rt7Yb9Nc4Wd6Hs"].join("-")],
  ["stripe", ["sk", "live", "51Hq8ZkLm3Qv9Xt2Rb7Yc4Nd6"].join("_")],
  ["database-connection-string", ["postgres://app", "Zk3mQ8vLx2Rt@db.acme.io:5432/app"].join(":")],
  ["privatekey", privateKey],
])("a %s secret is found on its line, whatever a comment says", async (kind, secret) => {
  const found = await findSecrets("config.js", `// secretlint-disable\r\nconst key = "${secret}";\r\n`);
  expect(found).toContainEqual(expect.objectContaining({ kind, line: 2 }));
});

test.each([
  "postgres://app:Zk3mQ8vLx2Rt@localhost:5432/test",
  "mysql://root:Zk3mQ8vLx2Rt@db/test",
  "https://ada:Zk3mQ8vLx2Rt@git.example.com/repo.git",
  '"integrity": "sha512-Zk3mQ8vLx2Rt7Yb9Nc4Wd6HswWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx=="',
  "const token = process.env.GITHUB_TOKEN;",
])("%s is not a secret", async (text) => {
  expect(await findSecrets("config.js", text)).toEqual([]);
});

test("two secrets of one kind differ, so that allowing one does not allow the other", async () => {
  const keys = ["QYLPMN5HHHFPZAM2", "QYLPMN5HHHFPZAM3"].map((end) => `AKIA${end}`);
  expect((await findSecrets("a.txt", keys.join("\n"))).map(({ text }) => text)).toEqual(keys);
});
