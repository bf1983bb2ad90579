import { expect, test } from "vitest";
import { decide } from "./decide.ts";

const policy = { identity: "write", branch: "switchboard/x", mode: "plan", rules: [], repoRules: [], repeats: 0 };
const judge = (tool, input, more) => decide({ tool, input }, { needs: "none" }, { ...policy, ...more });

test.each([
  "ls -la src && cat src/sum.js | head -20",
  "cd src; grep -rn 'sum(' . | sort | uniq -c",
  "git log --oneline -5 && git diff HEAD~1 -- src",
  "git branch -a",
  "sed -n '10,20p' src/sum.js",
  "find . -name '*.js' | xargs wc -l 2>/dev/null",
  "rg -o sum > /tmp/found",
  "for file in a b; do cat $file; done",
])("plan mode allows %s", (command) => expect(judge("bash", { command }).decision).toBe("allow"));

test.each([
  "echo x > notes.txt",
  "echo x >> ~/.bashrc",
  "git commit -am fix",
  "git push origin HEAD:switchboard/x",
  "git branch other",
  "git diff --output=x",
  "npm test",
  "node -e 'fs.writeFileSync(`x`, ``)'",
  "./cat x",
  "cat $(python3 gen.py)",
  "sed -i s/a/b/ x",
  "sed -n 'w out' x",
  "sort -o x x",
  "uniq a b",
  "find . -delete",
  "find . -exec ./fix {} +",
  "ls | xargs perl fix.pl",
  "GIT_EXTERNAL_DIFF=./fix git diff",
  "curl -X POST https://example.com",
])("plan mode refuses %s", (command) => {
  expect(judge("bash", { command })).toMatchObject({ decision: "refuse", rule: "mode:plan" });
});

test("plan mode refuses every tool that is not known to read, and asks about an MCP server's", () => {
  const tools = ["read", "ask_user", "write", "edit", "memory_remember", "some_new_tool", "mcp__tracker__get"];
  const decisions = tools.map((tool) => judge(tool, { path: "a" }).decision);
  expect(decisions).toEqual(["allow", "allow", "refuse", "refuse", "refuse", "refuse", "ask"]);
});

test("plan mode approves nothing that a rule asks about", () => {
  const rules = [{ tool: "bash", pattern: "cat *", effect: "ask" }];
  expect(judge("bash", { command: "cat a" }, { rules }).decision).toBe("ask");
});
