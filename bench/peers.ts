// The harnesses as people run them without Switchboard.
import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import type { HarnessName } from "#core/constants.ts";
import { ROOT, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { MODEL_KEY } from "#e2e/support/model.ts";
import { bundledProgram } from "#engine/harness/opencode/program.ts";

/** Every side gets a window this large, so that none of them compacts. */
export const CONTEXT_TOKENS = 1_000_000;

export interface Peer {
  name: string;
  launch(text: string, cwd: string): ChildProcess;
}

function launcher(command: string[], env: Record<string, string>): Peer["launch"] {
  const [program = "", ...args] = command;
  return (text, cwd) =>
    spawn(program, [...args, text], {
      cwd,
      env: { PATH: process.env.PATH, PWD: cwd, ...env } as never,
      stdio: "ignore",
    });
}

export function barePi(modelUrl: string, ...options: string[]): Peer {
  const home = scratchFolder("pi");
  const provider = {
    baseUrl: modelUrl.replace(/\/v1$/, ""),
    api: "anthropic-messages",
    apiKey: MODEL_KEY,
    models: [{ id: "m", contextWindow: CONTEXT_TOKENS }],
  };
  writeFiles(home, { ".pi/agent/models.json": JSON.stringify({ providers: { bench: provider } }) });
  const command = [
    process.execPath,
    join(ROOT, "node_modules/.bin/pi"),
    "--offline",
    "--model",
    "bench/m",
    ...options,
    "-p",
  ];
  return { name: "`pi -p`", launch: launcher(command, { HOME: home }) };
}

export function sandboxedPi(modelUrl: string): Peer {
  return { ...barePi(modelUrl, "-e", join(import.meta.dirname, "sandboxed-pi.ts")), name: "pi under sandbox-runtime" };
}

function bareOpenCode(modelUrl: string): Peer {
  const models = { m: { limit: { context: CONTEXT_TOKENS, output: 16_000 } } };
  const config = {
    model: "bench/m",
    agents: { title: { disabled: true } },
    providers: {
      bench: {
        package: "@opencode/ai/providers/anthropic",
        settings: { baseURL: modelUrl, apiKey: MODEL_KEY },
        models,
      },
    },
  };
  const env = {
    HOME: scratchFolder("opencode"),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
  };
  return { name: "`opencode run --standalone`", launch: launcher([bundledProgram(), "run", "--standalone"], env) };
}

export const BARE: Record<HarnessName, (modelUrl: string) => Peer> = { pi: barePi, opencode: bareOpenCode };

/** Returns what a harness's steps are compared with. */
export function peersOf(harness: HarnessName, modelUrl: string): Peer[] {
  return [BARE[harness](modelUrl), ...(harness === "pi" ? [sandboxedPi(modelUrl)] : [])];
}
