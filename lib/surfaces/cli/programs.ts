import { CODING_PROGRAMS } from "../coding/programs.ts";

/** Something that only a terminal can do. It runs in the caller's own process, which loads no server for it. */
export interface Program {
  /** `group.verb`, or one word. */
  name: string;
  summary: string;
  /** Takes the words after its name, `--help` included, and answers the exit code. */
  run(args: string[]): Promise<number>;
}

export const PROGRAMS: readonly Program[] = [
  {
    name: "gate.check",
    summary: "Try the gate on calls from stdin, without a run",
    run: async (args) => (await import("#engine/gate/check.ts")).check(args),
  },
  ...CODING_PROGRAMS,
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

/** With the launcher's own two. */
export const TERMINAL_ONLY: readonly Omit<Program, "run">[] = [
  { name: "start", summary: "Serve" },
  { name: "setup", summary: "Install and build what is missing, and nothing else" },
  ...PROGRAMS,
];
