import { setTimeout } from "node:timers/promises";
import type { AgentContext, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Mode } from "#core/constants.ts";
import { resultLines } from "#core/delivery.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { EventData, RunEvent } from "#core/events.ts";
import { lines, toPlain } from "#core/text.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { ChildCalls } from "./children.ts";
import { streamFrames } from "./frames.ts";
import { type Asking, askInEditor } from "./permissions.ts";
import { fenced } from "./prompt.ts";
import type { Frame, TurnRequest } from "./route.ts";
import { Transcript, textUpdates } from "./transcript.ts";

const RECONNECT_MS = 500;
const MAX_RECONNECTS = 240;

type Question = Asking & { open?: AbortController };

/** Shows the response to one message in the editor until its run ends, reconnecting if the server restarts. */
export class Turn {
  /** Settles once the existing record has been shown. Resolves to undefined for a command, which has no run. */
  readonly started: Promise<RunView | undefined>;
  readonly ended: Promise<EventData["ended"]>;
  isOver = false;
  hasHandedOver = false;
  /** The message's id, if it went to a run that was already live. */
  steeredBy: string | undefined;
  /** Called when the run's mode changes. Any user who controls the run can change it. */
  onMode: ((mode: Mode, startedIn?: Mode) => void) | undefined;
  /** The user who last changed the mode. */
  modeSetBy: string | undefined;
  private readonly editor: AgentContext;
  private readonly sessionId: string;
  private readonly start = Promise.withResolvers<RunView | undefined>();
  /** Pending approvals, keyed by the editor's id for the tool call. */
  private readonly questions = new Map<string, Question>();
  private readonly children = new Map<string, { transcript: Transcript; after: number }>();
  private replyNeeded = Promise.withResolvers<undefined>();
  private transcript = new Transcript("");
  private run: RunView | undefined;
  private outcome: EventData["ended"] | undefined;
  private after = 0;
  private isCaughtUp = false;
  private needsReply = false;
  /** True while replaying history, when user messages must be shown too. The editor already shows new ones. */
  private isReplay: boolean;

  /** If the message goes to the run with the id `shownElsewhere`, this turn ends immediately. */
  constructor(
    editor: AgentContext,
    sessionId: string,
    request: TurnRequest,
    closed: AbortSignal,
    shownElsewhere?: string,
  ) {
    this.editor = editor;
    this.sessionId = sessionId;
    this.isReplay = !request.ask && !request.message;
    this.started = this.start.promise;
    this.ended = this.follow(request, closed, shownElsewhere).finally(() => {
      this.isOver = true;
      for (const { open } of this.questions.values()) open?.abort();
    });
    this.ended.then(() => this.start.resolve(this.run), this.start.reject);
    this.started.catch(() => {});
  }

  /** Resolves when the run ends, or to undefined once it needs a typed reply: an editor takes one only between prompts. */
  untilEndOrReply(): Promise<EventData["ended"] | undefined> {
    return Promise.race([this.ended, this.replyNeeded.promise]);
  }

  /** Call this before a message is sent, since it may be the reply. */
  expectProgress(): void {
    if (this.needsReply) this.replyNeeded = Promise.withResolvers();
    this.needsReply = false;
  }

  private async follow(
    request: TurnRequest,
    closed: AbortSignal,
    shownElsewhere?: string,
  ): Promise<EventData["ended"]> {
    for (let tries = 0; tries < MAX_RECONNECTS; tries++) {
      try {
        for await (const frame of streamFrames(
          this.run ? { follow: this.run.id, after: this.after } : request,
          closed,
        )) {
          tries = 0;
          await this.handleFrame(frame);
          if (shownElsewhere && this.run?.id === shownElsewhere) return { status: "succeeded" };
        }
      } catch (error) {
        if (!this.run || !isAppError(error) || error.code !== "unavailable") throw error;
      }
      if (this.outcome) return this.outcome;
      // The server may have accepted the message, so do not send it again.
      if (!this.run) break;
      await setTimeout(RECONNECT_MS, undefined, { signal: closed });
    }
    throw new AppError("unavailable", "The connection to the server was lost. A run that had started goes on.");
  }

  async show(updates: SessionUpdate[]): Promise<void> {
    for (const update of updates) await this.editor.notify("session/update", { sessionId: this.sessionId, update });
  }

  private async handleFrame(frame: Frame): Promise<void> {
    if ("reply" in frame) {
      this.outcome = { status: "succeeded" };
      await this.show(textUpdates(fenced(frame.reply)));
    } else if ("stayed" in frame) this.outcome = { status: "succeeded" };
    else if ("run" in frame) {
      if (!this.run) this.transcript = new Transcript(frame.run.id);
      this.run = frame.run;
      this.steeredBy ??= frame.steeredBy;
      this.isCaughtUp = false;
    } else if ("delta" in frame) await this.show(this.transcript.delta(frame.delta));
    else if ("event" in frame) await this.handleEvent(frame.event);
    else if ("child" in frame) await this.handleChild(frame.child);
    else {
      this.isCaughtUp = true;
      this.isReplay = false;
      this.start.resolve(this.run);
    }
    if (this.isCaughtUp && !this.outcome) this.ask();
  }

  /** Shows an event of this run or of a child, and tracks the calls that are waiting for approval. */
  private async showIn(transcript: Transcript, event: RunEvent): Promise<void> {
    await this.show(transcript.event(event));
    if (event.type === "approval_requested") {
      const toolCall = transcript.callOf(event);
      this.questions.set(toolCall.toolCallId, { ...event, toolCall });
    } else if (event.type === "approval_decided" || event.type === "tool_result") {
      const { toolCallId } = transcript.callOf(event);
      this.questions.get(toolCallId)?.open?.abort();
      this.questions.delete(toolCallId);
    }
  }

  private async handleEvent(event: RunEvent): Promise<void> {
    this.after = event.seq;
    await this.showIn(this.transcript, event);
    if (event.type === "message" && event.author && this.isReplay)
      await this.show([{ sessionUpdate: "user_message_chunk", content: { type: "text", text: event.text } }]);
    else if (event.type === "handed_over") this.hasHandedOver = true;
    else if (event.type === "mode_changed") {
      this.modeSetBy = event.by;
      this.onMode?.(event.mode, this.run?.mode);
    } else if (event.type === "ended") {
      this.outcome = event;
      if (event.error && this.isReplay) await this.show(textUpdates(`\n\nThe run failed: ${event.error}`));
      const result = resultLines({ deliveries: [], warnings: [], ...event });
      if (result.length > 0) await this.show(textUpdates(`\n\n${fenced(toPlain(lines(result)))}`));
    }
  }

  /** Skips events that were already shown, because a child's record is sent from its start after a reconnection. */
  private async handleChild({ id, agent, events }: ChildCalls): Promise<void> {
    const child = this.children.get(id) ?? { transcript: new Transcript(id, agent), after: 0 };
    this.children.set(id, child);
    for (const event of events.filter(({ seq }) => seq > child.after)) {
      child.after = event.seq;
      await this.showIn(child.transcript, event);
    }
  }

  /**
   * Asks the user about each pending approval. Call it only after catching up, since a later event may settle an
   * approval.
   */
  private ask(): void {
    for (const question of this.questions.values()) {
      if (question.open) continue;
      question.open = new AbortController();
      askInEditor(this.editor, this.sessionId, question, question.open.signal)
        .then(async ({ message = "", needsReply }) => {
          await this.show(textUpdates(message));
          if (!needsReply) return;
          this.needsReply = true;
          this.replyNeeded.resolve(undefined);
        })
        .catch(() => {});
    }
  }
}
