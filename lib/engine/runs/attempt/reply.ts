import type { NewEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";

/** The most steps that one answer may be spread over. */
const MAX_PARTS = 6;
/** How often in a row the model is asked to go on while it produces nothing. */
const MAX_ASKS = 2;

/** Starts the id of a message that asks the model to go on. */
const ASK_ID = "msg_more";

const ASK_FOR_REST =
  "Your last message was cut off. Continue from exactly where it stopped, without repeating anything and without an introduction.";
const ASK_FOR_ANSWER = "Your last turn had no answer. If work is left, go on with it. Otherwise write your answer now.";

interface Part {
  step: string;
  text: string;
}

/** What to do about an answer that is missing or incomplete: send the model this message, or give up. */
export type Shortfall = { ask: { id: string; text: string } } | { error: string };

/**
 * Works out a conversation's answer from its events: the text since the last message or tool call, joined across steps
 * that were cut off. Replaying a record gives the same answer as following it live.
 */
export class Reply {
  private parts: Part[] = [];
  private earlier = "";
  private asks = 0;
  /** A step's text can be reported after its calls, or after the news that it was cut. */
  private readonly stepsWithCalls = new Set<string>();
  private readonly cutSteps = new Set<string>();

  /** Events of this conversation's subagents are ignored. */
  read(event: NewEvent): void {
    if ("within" in event && event.within) return;
    if (event.type === "text") this.addText(event.step, event.text);
    else if (event.type === "text_cut") this.markCut(event.step);
    else if (event.type === "tool_call") this.addCall(event.step);
    else if (event.type === "delivered" && event.id.startsWith(ASK_ID)) this.asks++;
    else if (event.type === "delivered") this.restart();
  }

  /** The answer to the newest message. It is empty if there is none yet. */
  get text(): string {
    // Some models start again from the beginning when they are asked to continue.
    const whole = this.parts.reduce((soFar, { text }) => (text.startsWith(soFar) ? text : soFar + text), "");
    return whole.trim() ? whole : "";
  }

  /** Like `text`, but falls back to the answer to an earlier message. */
  get latest(): string {
    return this.text || this.earlier;
  }

  get isCut(): boolean {
    return this.cutSteps.has(this.parts.at(-1)?.step ?? "");
  }

  /** Call this once the model has stopped. Returns undefined if the answer is whole. */
  shortfall(): Shortfall | undefined {
    const { isCut } = this;
    if (this.text && !isCut) return undefined;
    if (this.asks < MAX_ASKS && this.parts.length < MAX_PARTS)
      return { ask: { id: newId(ASK_ID), text: isCut ? ASK_FOR_REST : ASK_FOR_ANSWER } };
    return {
      error: isCut
        ? "The model's answer is incomplete: it was cut off, and the model did not finish it when asked to continue."
        : `The model gave no answer, although it was asked ${MAX_ASKS} more times.`,
    };
  }

  addText(step: string, text: string): void {
    if (this.stepsWithCalls.has(step)) return;
    const last = this.parts.at(-1);
    if (last?.step === step) last.text += text;
    else if (text.trim()) this.parts = [...(this.isCut ? this.parts : []), { step, text }];
    if (text.trim()) this.asks = 0;
  }

  markCut(step: string): void {
    this.cutSteps.add(step);
  }

  addCall(step: string): void {
    if (this.stepsWithCalls.has(step)) return;
    this.stepsWithCalls.add(step);
    this.parts = [];
    this.asks = 0;
  }

  private restart(): void {
    this.earlier = this.latest;
    this.parts = [];
    this.asks = 0;
  }
}
