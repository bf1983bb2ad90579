// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell commands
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
  "rg -o 'PORT=[[:digit:]]+' src/*.js 2>&1",
  "if [ -f package.json ]; then jq .scripts package.json; elif ! ls; then echo none; fi",
  "git ls-files -z | xargs -0 -n 50 grep -l sum",
  "diff <(git show HEAD~1:a) a; timeout 5 git --no-pager -C src grep --extended-regexp sum",
  'cat "$(git rev-parse --show-toplevel)/README.md" ${HOME}/{a,b}',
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
  "sed -n '1p; w out' x",
  "sed -n 1p $(cat flags) x",
  "find . $(cat flags)",
  "cat flags | xargs find .",
  "xargs --process-slot-var cat ./fix",
  "find . -exec ./fix --help ';'",
  "timeout 5 sort -o x x",
  "uniq *.txt",
  "tree -ao out",
  "git grep -nO./fix sum",
  "git diff --outp=x",
  "echo x > /tmp/$(cat name)",
  "echo x 3<README.md >/dev/fd/3",
  "HOME=/tmp git diff",
  "for HOME in /tmp; do git diff; done",
  "printf -v PATH .",
  "test -v 'a[$(./fix)]'",
  "[[ -v $name ]]",
  "for a in 'b[$(./fix)]'; do echo $((a)); done",
  "for a in '$(./fix)'; do echo ${a@P}; done",
  "cat <<END\n$((a))\nEND",
  "ls {PATH}>/dev/null",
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
