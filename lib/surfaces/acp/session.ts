import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentContext, ContentBlock, SessionModeState, StopReason } from "@agentclientprotocol/sdk";
import { MODES, type Mode } from "#core/constants.ts";
import { Fault, isFault } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import type { RunRequest } from "#engine/runs/request.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { AgentSettings } from "#platform/config/resolve.ts";
import { call } from "../cli/api.ts";
import { toRequest } from "./prompt.ts";
import type { TurnRequest } from "./route.ts";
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

/** Newest first. */
async function runsOf(thread: string, cursor?: string): Promise<RunView[]> {
  const { runs, next } = await call<{ runs: RunView[]; next?: string }>("runs.list", { thread, cursor, limit: 500 });
  return next ? [...runs, ...(await runsOf(thread, next))] : runs;
}

interface Sent {
  run: RunView;
  /** The turn that shows the run. */
  turn: Turn;
  steeredBy?: string;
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
  private cancels = 0;
  /** A stop must reach the server after the message that it is for, and before the next. */
  private readonly inTurn = serialByKey();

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

  private startTurn(request: TurnRequest, shownElsewhere?: string): Turn {
    const turn = new Turn(this.editor, this.id, request, this.closed, shownElsewhere);
    turn.onMode = (mode, startedIn = "default") => {
      // Someone else may lower it for good, but raises it only for that run.
      if (MODES.indexOf(mode) < MODES.indexOf(this.mode ?? startedIn)) this.mode = mode;
    };
    return turn;
  }

  /** Shows the thread so far. A run that is still live goes on showing afterwards. */
  async load(): Promise<void> {
    const runs = await runsOf(this.id);
    if (runs.length === 0) throw new Fault("not_found", `There is no thread ${this.id} that you can see.`);
    this.opening = undefined;
    for (const run of runs.filter(({ parent }) => parent === null).toReversed()) {
      this.turn = this.startTurn({ follow: run.id });
      await (run.endedAt ? this.turn.ended : this.turn.started);
      // What it was before someone else changed it is not known, so the strictest stands in.
      this.mode = (this.turn.modeSetBy ?? run.requester) === run.requester ? run.mode : "default";
    }
  }

  private async liveRun(): Promise<RunView | undefined> {
    return this.turn?.isOver === false ? this.turn.started.catch(() => undefined) : undefined;
  }

  /** Nothing, if the request leads to no run. A live run is being shown already, so a message into it needs no other turn. */
  private send(request: (live?: RunView) => TurnRequest): Promise<Sent | undefined> {
    return this.inTurn("", async () => {
      const shown = this.turn;
      const live = await this.liveRun();
      const turn = this.startTurn(request(live), live?.id);
      const run = await turn.started;
      if (!run) return undefined;
      // The editor may still show a mode that held for the last run alone.
      if (shown?.modeSetBy && run.id !== live?.id)
        await turn.show([{ sessionUpdate: "current_mode_update", currentModeId: run.mode }]);
      this.opening = undefined;
      this.turn = shown && run.id === live?.id ? shown : turn;
      return { run, turn: this.turn, steeredBy: turn.steeredBy };
    });
  }

  /** Waits for the run that answers, which is a later one if the live run ends before it gets to the message. */
  private async answer(
    said: Pick<RunRequest, "text" | "attachments">,
    isCancelled: () => boolean,
  ): Promise<StopReason> {
    let sent = await this.send((live) => ({
      ask: { ...this.opening, ...said, thread: this.id, mode: live ? undefined : this.mode },
    }));
    const message = sent?.steeredBy;
    while (sent) {
      const follow = sent.run.id;
      const { status, error } = await sent.turn.ended;
      sent = message ? await this.send(() => ({ follow, message })) : undefined;
      if (sent && isCancelled()) await this.stop();
      if (sent) continue;
      if (status === "failed") throw new Fault("internal", error ?? "The run failed.");
      if (status === "stopped") return "cancelled";
    }
    return "end_turn";
  }

  /** The protocol has a prompt that was cancelled say so, whatever else came of it. */
  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    const before = this.cancels;
    const isCancelled = (): boolean => this.cancels > before;
    return this.answer(toRequest(blocks, this.folder), isCancelled).then(
      (reason) => (isCancelled() ? "cancelled" : reason),
      (error) => (isCancelled() ? "cancelled" : Promise.reject(error)),
    );
  }

  /** Gives the live run a command, if there is one. */
  private tell(command: string, input: object): Promise<void> {
    return this.inTurn("", async () => {
      const run = await this.liveRun();
      if (run) await call(command, { id: run.id, ...input }).catch(unlessEnded);
    });
  }

  private stop(): Promise<void> {
    return this.tell("runs.stop", { mode: "hard" });
  }

  async setMode(mode: Mode): Promise<void> {
    await this.tell("runs.mode", { mode });
    this.mode = mode;
  }

  cancel(): Promise<void> {
    this.cancels++;
    return this.stop();
  }
}
