import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { callLine } from "#core/call-line.ts";
import { MODES } from "#core/constants.ts";
import { readEnv } from "#core/env.ts";
import { AppError, isAppError, messageOf } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { readRawLines } from "#core/json-lines.ts";
import { WORKSPACE_TOOLS } from "#engine/tools/builtin.ts";
import { getAgent } from "#platform/config/agents.ts";
import { TOOL_NAMES } from "#platform/config/blocks/permission.ts";
import { type Config, loadConfig } from "#platform/config/load.ts";
import { readDraft } from "#platform/config/rules-text.ts";
import { decide, explainRefusal } from "./decide.ts";
import { formatForReason, type RunPolicy, refuse, type Verdict } from "./policy.ts";
import { parseRepoRules, RULE_FILES } from "./rules/repo.ts";

const USAGE = `Usage: switchboard gate check [--branch <name>] [--mode <mode>] [--repo <folder>] [--json]

Reads {"agent", "tool", "input"} lines on stdin, and prints the gate's decision for each.
The rules are those in config.yaml, unless a running server has adopted others.

  --branch  The run's own branch. Default: switchboard/example
  --mode    ${MODES.join(", ")}
  --repo    A checkout whose opencode.json or opencode.jsonc also applies
  --json    Print a {"decision", "rule", "reason"} line for each`;

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;
const OPTIONS = { branch: TEXT, mode: TEXT, repo: TEXT, json: SWITCH, help: { ...SWITCH, short: "h" } };

const optionsSchema = z.object({
  branch: z.string().trim().min(1).default("switchboard/example"),
  mode: z.enum(MODES).default("default"),
  repo: z.string().refine(existsSync, "there is no such folder").optional(),
  json: z.boolean().optional(),
  help: z.boolean().optional(),
});

const lineSchema = z.object({
  agent: z.string().default("coding"),
  tool: z.string(),
  input: z.record(z.string(), z.unknown()),
});

/** Returns the result of `read`, and turns a parser's error into an input error that the user sees. */
function parseOrReject<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw new AppError("invalid", messageOf(error));
  }
}

function filesIn(folder: string): Map<string, string> {
  const found = RULE_FILES.filter((name) => existsSync(join(folder, name)));
  return new Map(found.map((name) => [name, new TextDecoder().decode(readFileSync(join(folder, name)))]));
}

function judge(line: string, config: Config, policy: Omit<RunPolicy, "identity">): Verdict & { call: string } {
  const {
    agent,
    tool: name,
    input,
  } = parseInput(
    lineSchema,
    parseOrReject(() => JSON.parse(line)),
  );
  const call = { tool: TOOL_NAMES.get(name) ?? name, input };
  const workspaceTool = WORKSPACE_TOOLS.find((tool) => tool.name === call.tool);
  const field = { bash: "command", read: "path", write: "path", edit: "changes" in input ? "" : "path" }[
    workspaceTool?.name ?? ""
  ];
  if (field && typeof input[field] !== "string") throw new AppError("invalid", `input.${field}: required`);
  // The other tools on offer vary from run to run, so a call to one of them is judged by the rules alone.
  const verdict = decide(call, workspaceTool ?? { needs: "none" }, {
    ...policy,
    identity: getAgent(config.agents, agent).identity,
  });
  if (verdict.decision === "refuse") verdict.reason = explainRefusal(call, verdict.reason);
  return { ...verdict, call: callLine(call) };
}

/** Runs `switchboard gate check`. An invalid line also gets a verdict, so that the output lines up with the input. */
/** `loadAdopted` returns the rules that the running server uses in place of config.yaml's, if it does. */
export async function check(args: string[], loadAdopted: () => Promise<string | undefined>): Promise<number> {
  const values = parseOrReject(() => parseArgs({ args, options: OPTIONS }).values);
  const { branch, mode, repo, json, help } = parseInput(optionsSchema, values);
  if (help || process.stdin.isTTY) {
    console.log(USAGE);
    return help ? 0 : 2;
  }
  const config = loadConfig(readEnv().configFile);
  const adopted = await loadAdopted();
  const policy = {
    branch,
    mode,
    rules: adopted === undefined ? config.permission : readDraft(adopted),
    repoRules: repo ? parseRepoRules(filesIn(repo)) : [],
    repeats: 0,
  };

  let number = 0;
  let exitCode = 0;
  for await (const line of readRawLines(process.stdin)) {
    number++;
    if (line.trim() === "") continue;
    let verdict: Verdict & { call?: string };
    try {
      verdict = judge(line.trim(), config, policy);
    } catch (error) {
      if (!isAppError(error)) throw error;
      verdict = refuse("invalid-call", `Line ${number}: ${error.message}`);
      if (json) console.error(verdict.reason);
      exitCode = 2;
    }
    const { decision, rule, reason = "No rule is against it.", call = "" } = verdict;
    const why = rule === "default" ? "" : `\n         ${rule}: ${reason.replaceAll("\n", " ")}`;
    console.log(
      json ? JSON.stringify({ decision, rule, reason }) : `${decision.padEnd(8)} ${formatForReason(call)}${why}`,
    );
  }
  return exitCode;
}
