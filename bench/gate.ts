import { parse } from "unbash";
import { decide } from "#engine/gate/decide.ts";
import type { RunPolicy } from "#engine/gate/policy.ts";
import { permissionBlock } from "#platform/config/blocks/permission.ts";
import { type Benchmark, median, percentile } from "./report.ts";

const ROUNDS = 2000;

const COMMANDS = [
  "ls -la",
  "npm test 2>&1 | tail -40",
  "rg -n 'process.env' src | sort | head",
  "cd packages/api && timeout 120 npx vitest run --reporter=dot",
  "git add -A && git commit -m \"$(cat <<'MSG'\nFix the parser\n\nIt dropped the last line.\nMSG\n)\" && git push",
  "env CI=1 bash -c 'git -C . push origin HEAD:main'",
  "find src -name '*.ts' -exec sed -i s/old/new/ {} +",
  'for f in a.ts b.ts c.ts; do node --check "$f" || echo "$f"; done',
  `cat > /tmp/script.py <<'END'\n${"print('a line of a script')\n".repeat(200)}END\npython3 /tmp/script.py`,
];

const rules = permissionBlock.parse({
  bash: Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`tool${index} * --force*`, "ask"])),
});

function microseconds(work: (command: string, round: number) => unknown): number[] {
  return Array.from({ length: ROUNDS }, (_, round) =>
    COMMANDS.map((command) => {
      const began = performance.now();
      work(command, round);
      return (performance.now() - began) * 1000;
    }),
  ).flat();
}

/** Times a whole gate decision with 50 rules. The baseline is the time to parse the same commands. */
export const gate: Benchmark = async function* () {
  const policy: Omit<RunPolicy, "identity"> = { branch: "work", mode: "default", rules, repoRules: rules, repeats: 0 };
  const ours = microseconds((command, round) =>
    decide(
      { tool: "bash", input: { command } },
      { needs: "read" },
      { ...policy, identity: round % 2 ? "read" : "write" },
    ),
  );
  const peer = microseconds((command) => parse(command));
  const row = { unit: "µs", peerName: "parsing alone" };
  yield { ...row, measure: "Gate decision, median", ours: median(ours), peer: median(peer) };
  yield {
    ...row,
    measure: "Gate decision, 99th percentile",
    ours: percentile(ours, 0.99),
    peer: percentile(peer, 0.99),
  };
};
