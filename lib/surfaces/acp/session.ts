import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentContext, ContentBlock, SessionModeState, StopReason } from "@agentclientprotocol/sdk";
import type { AgentSettings } from "#config/resolve.ts";
import { Fault, isFault } from "#core/errors.ts";
import { MODES, type Mode } from "#core/words.ts";
import type { RunRequest } from "#runs/request.ts";
import type { RunView } from "#runs/view.ts";
import { toRequest } from "./prompt.ts";
import { call } from "./server.ts";
import { Turn } from "./turn.ts";

/** What a new thread starts with. */
export interface Options {
  repo?: string;
  agent?: string;
  channel?: string;
}

const MODE_WORDS: Record<Mode, { name: string; description: string }> = {
  default: { name: "Default", description: "Ask when a rule says to" },
  "accept-edits": { name: "Accept edits", description: "Allow edits in the workspace without asking" },
  auto: { name: "Auto", description: "Allow all that would ask" },
  bypass: { name: "Bypass", description: "Lift the rules' denies too. Needs the gate:bypass grant" },
};

function repoAround(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repoAround(dirname(folder));
}

/** A run may end just before it is told something. */
function unlessEnded(error: unknown): void {
  if (!isFault(error) || error.code !== "conflict") throw error;
}

/** An editor's session, which is a thread: they have the same id. */
export class Session {
  private readonly id: string;
  private readonly editor: AgentContext;
  private readonly closed: AbortSignal;
  private readonly folder: string;
  /** Unset once the thread has a run, whose choices then stand. */
  private opening: Options | undefined;
  /** Unset until someone chooses, so that the settings decide. */
  private mode: Mode | undefined;
  private turn: Turn | undefined;
  private isCancelled = false;

  constructor(id: string, cwd: string, options: Options, editor: AgentContext, closed: AbortSignal) {
    const top = repoAround(cwd);
    // Only the admin at the server's own machine may name a path.
    const isLocalAdmin = !process.env.SWITCHBOARD_URL && !process.env.SWITCHBOARD_TOKEN;
    this.id = id;
    this.editor = editor;
    this.closed = closed;
    this.folder = top ?? cwd;
    this.opening = { ...options, repo: options.repo ?? (isLocalAdmin ? top : undefined) };
  }

  async modes(): Promise<SessionModeState> {
    const { channel, repo, agent = repo ? "coding" : "general" } = this.opening ?? {};
    const { agents } = await call<{ agents: Record<string, AgentSettings> }>("config.show", { channel });
    const currentModeId = this.mode ?? agents[agent]?.mode.value ?? "default";
    return { currentModeId, availableModes: MODES.map((id) => ({ id, ...MODE_WORDS[id] })) };
  }

  /** Shows the thread so far. A run that is still live goes on showing afterwards. */
  async load(): Promise<void> {
    const { runs } = await call<{ runs: RunView[] }>("runs.list", { thread: this.id, limit: 500 });
    if (runs.length === 0) throw new Fault("not_found", `There is no thread ${this.id} that you can see.`);
    this.opening = undefined;
    for (const run of runs.filter(({ parent }) => parent === null).toReversed()) {
      this.turn = new Turn(this.editor, this.id, { follow: run.id }, this.closed);
      await (run.endedAt ? this.turn.ended : this.turn.started);
      this.mode = run.mode;
    }
  }

  private async liveRun(): Promise<RunView | undefined> {
    return this.turn?.isOver === false ? this.turn.started.catch(() => undefined) : undefined;
  }

  /** Answers the turn that shows the message's run. A live run is being shown already, so a message into it needs no other. */
  private async send(ask: RunRequest): Promise<Turn | undefined> {
    const shown = this.turn;
    const live = await this.liveRun();
    const turn = new Turn(this.editor, this.id, { ask }, this.closed, live?.id);
    if (!live) this.turn = turn;
    const run = await turn.started;
    if (!run) return undefined;
    this.opening = undefined;
    this.turn = run.id === live?.id ? shown : turn;
    return this.turn;
  }

  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    this.isCancelled = false;
    const ask = { ...this.opening, ...toRequest(blocks, this.folder), thread: this.id, mode: this.mode };
    const turn = await this.send(ask);
    if (!turn) return "end_turn";
    const { status, error } = await turn.ended;
    if (status === "stopped" || this.isCancelled) return "cancelled";
    if (status === "failed") throw new Fault("internal", error ?? "The run failed.");
    return "end_turn";
  }

  async setMode(mode: Mode): Promise<void> {
    const run = await this.liveRun();
    if (run) await call("runs.mode", { id: run.id, mode }).catch(unlessEnded);
    this.mode = mode;
  }

  async cancel(): Promise<void> {
    this.isCancelled = true;
    const run = await this.liveRun();
    if (run) await call("runs.stop", { id: run.id, mode: "hard" }).catch(unlessEnded);
  }
}
