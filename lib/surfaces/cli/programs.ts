import { CODING_PROGRAMS } from "../coding/programs.ts";
import { findServer } from "./client.ts";
import { post } from "./post.ts";

/** A command that works only in a terminal. It runs in the CLI's own process, without loading the server. */
export interface Program {
  /** `group.verb`, or one word. */
  name: string;
  summary: string;
  /** Takes the arguments after the program's name, including `--help`, and returns the exit code. */
  run(args: string[]): Promise<number>;
}

async function loadAdoptedRules(): Promise<string | undefined> {
  const server = findServer();
  if (!server) return undefined;
  const { text, source } = (await (await post(server, "gate.rules", {})).json()) as { text: string; source: string };
  return source === "command" ? text : undefined;
}

export const PROGRAMS: readonly Program[] = [
  {
    name: "gate.check",
    summary: "Try the gate on calls from stdin, without a run",
    run: async (args) => (await import("#engine/gate/check.ts")).check(args, loadAdoptedRules),
  },
  ...CODING_PROGRAMS,
  {
    name: "runs.pull",
    summary: "In a local checkout, fetch a run's branch and switch to it",
    run: async (args) => (await import("./pull.ts")).pullRun(args),
  },
  {
    name: "init",
    summary: "Set up a model and a repo, step by step",
    run: async (args) => (await import("./init.ts")).init(args),
  },
  {
    name: "logout",
    summary: "Forget the login that `login --url` stored",
    run: async (args) => (await import("./login.ts")).logOut(args),
  },
  {
    name: "acp",
    summary: "Let an editor chat with a thread, by the Agent Client Protocol on stdio",
    run: async (args) => (await import("../acp/program.ts")).serveEditor(args),
  },
  {
    name: "attach",
    summary: "Continue a thread in pi's or OpenCode's own terminal UI",
    run: async (args) => (await import("../attach/program.ts")).attachTerminal(args),
  },
];

/** The programs, plus the commands that the launcher and the CLI handle themselves. */
export const TERMINAL_ONLY: readonly Omit<Program, "run">[] = [
  { name: "start", summary: "Start the server" },
  { name: "completion", summary: "Print the completion script for bash, zsh or fish" },
  { name: "login.--url", summary: "Store a login for the server at an address. Later commands go there" },
  { name: "setup", summary: "Install and build what is missing, and nothing else" },
  ...PROGRAMS,
];
