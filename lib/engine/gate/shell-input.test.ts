import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shellQuote } from "#core/shell-quote.ts";
import { decide } from "./decide.ts";

const judge = (identity, command, { rules = [] } = {}) =>
  decide(
    { tool: "bash", input: { command } },
    { needs: "read" },
    { identity, branch: "work/7", mode: "default", rules, repoRules: [], repeats: 0 },
  );

test.each([
  ["an open quote", "echo ok\necho 'open", "shell:syntax", /line 2/],
  ["an open if", "if true; then ls", "shell:syntax", /does not parse/],
  ["a fault in a nested script", "bash -c 'echo $(if)'", "shell:syntax", /does not parse/],
  ["a NUL", "echo \0", "shell:syntax", /NUL/],
  ["great length", `echo ${"a".repeat(200_000)}`, "shell:limit", /write tool/],
  ["deep substitutions", `${"echo $(".repeat(40)}ls${")".repeat(40)}`, "shell:limit", /nested/],
  ["deep wrappers", `${"env ".repeat(40)}ls`, "shell:limit", /nested/],
  ["a very long sum", `echo $((${"1+".repeat(50_000)}1))`, "shell:limit", /nested/],
  ["a find that multiplies", `find ${"a ".repeat(2000)}${"-exec a \\; ".repeat(700)}`, "shell:limit", /commands/],
  [
    "a variable that multiplies",
    `for a in ${"x".repeat(60_000)}; do echo ${"$a".repeat(10_000)}; done`,
    "shell:limit",
    /too much/,
  ],
  [
    "input that multiplies",
    `echo ${"x".repeat(60_000)} | xargs -I% echo ${"%".repeat(60_000)}`,
    "shell:limit",
    /too much/,
  ],
  ["many words", `rm ${"a ".repeat(30_000)}`, "shell:limit", /20000 words/],
  ["braces that multiply", `echo ${"{a,b}".repeat(20_000)}`, "shell:limit", /20000 words/],
  ["empty words that multiply", `f() { echo ${"''".repeat(9000)}; }; f; f; f`, "shell:limit", /20000 words/],
  ["a line of heredocs", `cat ${"<<a ".repeat(30_000)}`, "shell:limit", /in one line/],
  ["many commands", "ls;".repeat(6000), "shell:limit", /5000 commands/],
  [
    "functions that double",
    `${Array.from({ length: 14 }, (_, n) => `f${n}() { f${n + 1}; f${n + 1}; };`).join("")} f0`,
    "shell:limit",
    /commands/,
  ],
])("a command with %s is refused, saying what to do", (_name, command, rule, reason) => {
  expect(judge("write", command)).toEqual({ decision: "refuse", rule, reason: expect.stringMatching(reason) });
});

describe("properties", () => {
  const settings = { seed: 7, numRuns: 400 };
  const rules = [
    { tool: "bash", pattern: "terraform apply *", effect: "ask" },
    { tool: "bash", pattern: "kubectl delete *", effect: "deny" },
  ];
  const base = fc.constantFrom(
    ...["git push origin trunk", "git push origin work/7", "git -C . push --tags", "gh pr merge 3", "git status"],
    ...[
      "rm -r src",
      "rm /tmp/a",
      "npm publish",
      "echo git push origin trunk",
      "terraform apply",
      "kubectl delete ns a",
    ],
  );
  const identity = fc.constantFrom("read", "write");
  const decision = (who, command) => judge(who, command, { rules }).decision;

  const prefix = fc.constantFrom(
    "env A=1",
    "timeout 5",
    "nohup",
    "nice -n 1",
    "sudo -E",
    "command",
    "xargs -n1",
    "stdbuf -oL",
  );
  const enclosing = fc.constantFrom(
    ...[
      (c) => `( ${c}\n)`,
      (c) => `{ ${c}\n}`,
      (c) => `true && ${c}`,
      (c) => `echo "$( ${c}\n)"`,
      (c) => `X=1 true\n${c}`,
    ],
    ...[(c) => `if true; then ${c}\nfi`, (c) => `while false; do ${c}\ndone`, (c) => `bash -c ${shellQuote(c)}`],
    ...[
      (c) => `eval ${shellQuote(c)}`,
      (c) => `sh <<'E${c.length}'\n${c}\nE${c.length}`,
      (c) => `echo ${shellQuote(c)} | sh`,
    ],
  );
  test("wrapping a command never changes its decision", async () => {
    const wrapping = fc.tuple(fc.array(prefix, { maxLength: 3 }), fc.array(enclosing, { maxLength: 4 }));
    await fc.assert(
      fc.property(identity, base, wrapping, (who, command, [prefixes, enclosures]) => {
        const wrapped = enclosures.reduce((inner, wrap) => wrap(inner), [...prefixes, command].join(" "));
        expect(decision(who, wrapped), wrapped).toBe(decision(who, command));
      }),
      settings,
    );
  });

  const quoting = fc.constantFrom(
    shellQuote,
    (w) => w,
    (w) => `"${w}"`,
    (w) => `$'${w}'`,
    (w) => `\\${w}`,
    (w) => `${w[0]}""${w.slice(1)}`,
  );
  test("requoting a command never changes its decision", async () => {
    await fc.assert(
      fc.property(identity, base, fc.array(quoting, { minLength: 5, maxLength: 5 }), (who, command, quotings) => {
        const requoted = command
          .split(" ")
          .map((word, index) => quotings[index](word))
          .join("  ");
        expect(decision(who, requoted), requoted).toBe(decision(who, command));
      }),
      settings,
    );
  });

  test("quoted text is never a command", async () => {
    await fc.assert(
      fc.property(identity, base, fc.string(), (who, command, noise) => {
        expect(decision(who, `grep -F -e ${shellQuote(`${noise}; ${command}`)} notes`)).toBe("allow");
      }),
      settings,
    );
  });

  test("any text gets a decision", async () => {
    const piece = fc.constantFrom(
      ..."$( ) ${ } ' \" ` <<E E \n | && ; > { ( [[ ]] (( if then fi for in do done git push -c sh xargs \\ : a=".split(
        " ",
      ),
      " ",
      " ",
    );
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: piece, maxLength: 30, size: "max" }));
    await fc.assert(
      fc.property(identity, text, (who, command) => void expect(["allow", "refuse"]).toContain(decision(who, command))),
      { ...settings, numRuns: 3000 },
    );
  });
});
