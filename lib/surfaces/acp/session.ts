import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentContext, ContentBlock, SessionModeState, StopReason } from "@agentclientprotocol/sdk";
import { MODES, type Mode } from "#core/constants.ts";
import { AppError, isAppError } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import type { RunRequest } from "#engine/runs/request.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { AgentSettings } from "#platform/config/resolve.ts";
import { call } from "../cli/api.ts";
import { toRequest } from "./prompt.ts";
import type { TurnRequest } from "./route.ts";
import { Turn } from "./turn.ts";
import { findUnstarted, forgetUnstarted, rememberUnstarted } from "./unstarted.ts";

/** The options for a new thread. */
export interface Options {
  repo?: string;
  agent?: string;
  channel?: string;
}

const MODE_LABELS: Record<Mode, { name: string; description: string }> = {
  plan: { name: "Plan", description: "Only read until you approve a plan" },
  default: { name: "Default", description: "Ask when a rule says to" },
  "accept-edits": { name: "Accept edits", description: "Allow edits in the workspace without asking" },
  auto: { name: "Auto", description: "Allow all that would ask" },
  bypass: { name: "Bypass", description: "Lift the rules' denies too. Needs the gate:bypass grant" },
};

function findRepoRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findRepoRoot(dirname(folder));
}

/** Ignores the conflict error from a run that ended just before the command reached it. */
function ignoreConflict(error: unknown): void {
  if (!isAppError(error) || error.code !== "conflict") throw error;
}

/** Lists all of a thread's runs, newest first. */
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

/** An editor's session. It maps to the thread with the same id. */
export class Session {
  private readonly id: string;
  private readonly editor: AgentContext;
  private readonly closed: AbortSignal;
  private readonly folder: string;
  /** The options for the first run. Cleared once the thread has a run, because later runs inherit its choices. */
  private firstRunOptions: Options | undefined;
  /** Undefined until a user chooses a mode, so that the settings apply. */
  private mode: Mode | undefined;
  private turn: Turn | undefined;
  private cancels = 0;
  /**
   * Keeps requests in order: a stop must reach the server after the message that it cancels, and before the next one.
   */
  private readonly inTurn = serialByKey();

  constructor(id: string, cwd: string, options: Options, editor: AgentContext, closed: AbortSignal) {
    const top = findRepoRoot(cwd);
    // Only the admin on the server's own machine may give a path as the repo.
    const isLocalAdmin = !process.env.SWITCHBOARD_URL && !process.env.SWITCHBOARD_TOKEN;
    this.id = id;
    this.editor = editor;
    this.closed = closed;
    this.folder = top ?? cwd;
    this.firstRunOptions = { ...options, repo: options.repo ?? (isLocalAdmin ? top : undefined) };
  }

  async modes(): Promise<SessionModeState> {
    const { channel, repo, agent = repo ? "coding" : "general" } = this.firstRunOptions ?? {};
    const { agents } = await call<{ agents: Record<string, AgentSettings> }>("config.show", { channel });
    const currentModeId = this.mode ?? agents[agent]?.mode.value ?? "default";
    return { currentModeId, availableModes: MODES.map((id) => ({ id, ...MODE_LABELS[id] })) };
  }

  private startTurn(request: TurnRequest, shownElsewhere?: string): Turn {
    const turn = new Turn(this.editor, this.id, request, this.closed, shownElsewhere);
    turn.onMode = (mode, startedIn = "default") => {
      if (this.mode === "plan") this.mode = undefined;
      // A change to a stricter mode lasts for the session. The server decides whether a looser mode lasts.
      if (MODES.indexOf(mode) < MODES.indexOf(this.mode ?? startedIn)) this.mode = mode;
    };
    return turn;
  }

  /** Replays the thread so far. A run that is still live keeps streaming afterwards. */
  async load(): Promise<void> {
    const runs = await runsOf(this.id);
    if (runs.length === 0) {
      const unstarted = await findUnstarted(this.id);
      if (!unstarted) throw new AppError("not_found", `There is no thread ${this.id} that you can see.`);
      this.mode = unstarted.mode;
      return;
    }
    this.firstRunOptions = undefined;
    for (const run of runs.filter(({ parent }) => parent === null).toReversed()) {
      this.turn = this.startTurn({ follow: run.id });
      await (run.endedAt ? this.turn.ended : this.turn.started);
      // If another user changed the mode, the earlier mode is unknown, so use the strictest.
      this.mode = (this.turn.modeSetBy ?? run.requester) === run.requester ? run.mode : "default";
    }
  }

  private async liveRun(): Promise<RunView | undefined> {
    return this.turn?.isOver === false ? this.turn.started.catch(() => undefined) : undefined;
  }

  /**
   * Sends a request, and returns undefined if it leads to no run. A message to the live run reuses the turn that shows
   * it.
   */
  private send(request: (live?: RunView) => TurnRequest): Promise<Sent | undefined> {
    return this.inTurn("", async () => {
      const shown = this.turn;
      const live = await this.liveRun();
      shown?.expectProgress();
      const turn = this.startTurn(request(live), live?.id);
      const run = await turn.started;
      if (!run) return undefined;
      // The editor may still show a mode that applied only to the previous run.
      if (shown?.modeSetBy && run.id !== live?.id)
        await turn.show([{ sessionUpdate: "current_mode_update", currentModeId: run.mode }]);
      if (this.firstRunOptions) await forgetUnstarted(this.id);
      this.firstRunOptions = undefined;
      this.turn = shown && run.id === live?.id ? shown : turn;
      return { run, turn: this.turn, steeredBy: turn.steeredBy };
    });
  }

  /**
   * Sends the message and waits for the run that handles it. That is a later run if the live run ends before reading
   * it.
   */
  private async sendAndWait(
    content: Pick<RunRequest, "text" | "attachments">,
    isCancelled: () => boolean,
  ): Promise<StopReason> {
    let sent = await this.send((live) => ({
      ask: { ...this.firstRunOptions, ...content, thread: this.id, mode: live ? undefined : this.mode },
    }));
    const message = sent?.steeredBy;
    while (sent) {
      const follow = sent.run.id;
      const ending = await sent.turn.untilEndOrReply();
      if (!ending) break;
      const { status, error } = ending;
      // After a hand-over, the server finds the next run from this one alone.
      const mayGoOn: boolean = message !== undefined || sent.turn.hasHandedOver;
      sent = mayGoOn ? await this.send(() => ({ follow, message: message ?? follow })) : undefined;
      if (sent && isCancelled()) await this.stop();
      if (sent) continue;
      if (status === "failed") throw new AppError("internal", error ?? "The run failed.");
      if (status === "stopped") return "cancelled";
    }
    return "end_turn";
  }

  /** ACP requires a cancelled prompt to return `cancelled`, whatever its actual outcome. */
  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    const before = this.cancels;
    const isCancelled = (): boolean => this.cancels > before;
    return this.sendAndWait(toRequest(blocks, this.folder), isCancelled).then(
      (reason) => (isCancelled() ? "cancelled" : reason),
      (error) => (isCancelled() ? "cancelled" : Promise.reject(error)),
    );
  }

  /** Runs a command on the live run, if there is one. */
  private commandLiveRun(command: string, input: object): Promise<void> {
    return this.inTurn("", async () => {
      const run = await this.liveRun();
      if (run) await call(command, { id: run.id, ...input }).catch(ignoreConflict);
    });
  }

  private stop(): Promise<void> {
    return this.commandLiveRun("runs.stop", { mode: "hard" });
  }

  async setMode(mode: Mode): Promise<void> {
    await this.commandLiveRun("runs.mode", { mode });
    this.mode = mode;
    if (this.firstRunOptions) await rememberUnstarted(this.id, { mode });
  }

  cancel(): Promise<void> {
    this.cancels++;
    return this.stop();
  }
}
