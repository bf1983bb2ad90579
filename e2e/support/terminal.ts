import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import xterm from "@xterm/headless";
import { ROOT } from "./files.ts";
import { until } from "./server.ts";

export const { version } = JSON.parse(readFileSync(`${ROOT}/package.json`, "utf8"));

const SIZE = { cols: 140, rows: 70 };

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Returns the ids of a process and all its descendants. */
export function processTree(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return [pid, ...children.map(Number).flatMap(processTree)];
}

/** Runs a command in a real pseudo-terminal, with a terminal emulator that lets tests read the screen. */
export function openTerminal(command, { env, cwd }) {
  const line = `stty cols ${SIZE.cols} rows ${SIZE.rows}; exec ${command.map(quoted).join(" ")}`;
  const child = spawn("script", ["-qefc", line, "/dev/null"], { cwd, env: { ...env, TERM: "xterm-256color" } });
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  const press = (keys) => child.stdin.write(keys);
  child.stdin.on("error", () => {});
  let written = "";
  child.stdout.on("data", (chunk) => {
    written += chunk;
    emulator.write(chunk);
  });
  emulator.onData(press);

  function screen() {
    const { active } = emulator.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true)).join("\n");
  }
  const shows = (text) =>
    until(() => screen().includes(text), 60_000).catch(() => {
      throw new Error(`The screen never showed "${text}":\n${screen()}`);
    });
  return {
    child,
    screen,
    shows,
    press,
    isCursorHidden: () => written.lastIndexOf("\x1b[?25l") > written.lastIndexOf("\x1b[?25h"),
    exited: once(child, "close").then(([code]) => new Promise((resolve) => emulator.write("", () => resolve(code)))),
    /** Types a line and presses Enter. */
    async enter(text) {
      for (const part of text.match(/^[!/]|.+/g)) {
        press(part);
        await until(() => part.length > 1 || screen().match(/^\W*[!/]\s*$|Shell|\/\w+ {2}/m));
      }
      await shows(text.replace(/^!/, ""));
      press("\r");
    },
  };
}

/** Joins a run as a minimal terminal client that only speaks the attach protocol. */
export async function joinWith(server, ticket) {
  const join = () => server.as(ticket).post("attach/join", { pid: 1 });
  const stream = await until(async () => [await join()].find(({ status }) => status === 200));
  const reader = stream.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  /** Waits for the stream's first frame of a kind, and returns it. */
  async function frame(kind) {
    const line = new RegExp(`^\\{"${kind}":.*\n`, "m");
    while (!line.test(text)) text += (await reader.read()).value;
    return JSON.parse(line.exec(text)[0])[kind];
  }
  const { spec } = await frame("open");
  return { spec, frame, join, host: server.as(spec.bearer), leave: () => reader.cancel() };
}
