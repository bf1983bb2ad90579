import { WORKSPACE } from "#core/constants.ts";
import { newId } from "#core/ids.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { Entry } from "#platform/record/append.ts";
import type { FinishedCall, Turn, UserMessage } from "../contract.ts";
import { dataUrl } from "../opencode/protocol.ts";
import { fromCall, splitEdits } from "../opencode/translate.ts";
import type { Message } from "./events.ts";
import { modelOf } from "./model.ts";
import { FORMAT, toVersion1 } from "./protocol.ts";

export function toEntry(key: string, { info, parts }: { info: object; parts: object[] }): Entry {
  return { key, value: JSON.stringify({ format: FORMAT, info, parts }) };
}

export function userParts({ text, images }: UserMessage): object[] {
  const files = images.map((image) => ({ type: "file", mime: image.mime, url: dataUrl(image) }));
  return [{ type: "text", text }, ...files];
}

function toolPart(call: FinishedCall): object {
  const { name, input: version2Input } = fromCall(call);
  const { tool, input } = toVersion1({ tool: name, input: version2Input });
  const outcome = call.isError
    ? { status: "error", error: call.output }
    : { status: "completed", output: call.output, title: "", metadata: {} };
  return { type: "tool", callID: call.callId, tool, state: { ...outcome, input, time: { start: 0, end: 0 } } };
}

export function toEntries(turns: readonly Turn[], card: ModelCard): Entry[] {
  const model = modelOf(card);
  const step = {
    role: "assistant",
    agent: "build",
    mode: "build",
    ...model,
    path: { cwd: WORKSPACE, root: WORKSPACE },
    cost: 0,
    tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } },
  };
  return turns.map((turn) => {
    if (turn.role === "user")
      return toEntry(turn.id, { info: { role: "user", agent: "build", model }, parts: userParts(turn) });
    const text = turn.text ? [{ type: "text", text: turn.text }] : [];
    return toEntry(turn.id, { info: step, parts: [...text, ...turn.calls.flatMap(splitEdits).map(toolPart)] });
  });
}

export function isAnswer({ value }: Entry): boolean {
  const { info, parts }: Message = JSON.parse(value);
  return info.finish === "stop" && info.summary !== true && parts.every(({ type }) => type !== "tool");
}

/**
 * The id prefix of messages imported from the record. OpenCode's own ids continue with a hex timestamp, which can wrap
 * around to 0.
 */
export const IMPORTED_ID_PREFIX = "msg_0_";

/**
 * Returns the events that load these entries into a new session. Each message gets a new id that ends in its index,
 * because ids must be unique across the server, where the same history may already be open.
 */
export function toEvents(entries: readonly Entry[], sessionID: string): object[] {
  const messages = entries.map(({ value }): Message => JSON.parse(value));
  const batch = newId("").slice(1);
  const numbered = (prefix: string, position: number): string =>
    `${prefix}${batch}_${String(position).padStart(6, "0")}`;
  /** A compaction names a message either by its stored id, or by the one that an earlier import gave it. */
  const renamed = (id: string): string =>
    numbered(
      IMPORTED_ID_PREFIX,
      id.startsWith(IMPORTED_ID_PREFIX) ? Number(id.slice(-6)) : messages.findIndex(({ info }) => info.id === id),
    );

  // OpenCode orders messages by their time.
  const start = Date.now() - messages.length;
  let parentID = numbered(IMPORTED_ID_PREFIX, 0);
  const events = messages.flatMap(({ info, parts }, position) => {
    const [id, created] = [numbered(IMPORTED_ID_PREFIX, position), start + position];
    if (info.role === "user") parentID = id;
    const placed = info.role === "user" ? { time: { created } } : { parentID, time: { created, completed: created } };
    return [
      { type: "message.updated.1", data: { sessionID, info: { ...info, ...placed, id, sessionID } } },
      ...parts.map((part, index) => {
        const tail = part.type === "compaction" && part.tail_start_id && { tail_start_id: renamed(part.tail_start_id) };
        const ids = { id: numbered(`prt_${position}_`, index), messageID: id, sessionID };
        return {
          type: "message.part.updated.1",
          data: { sessionID, time: created, part: { ...part, ...tail, ...ids } },
        };
      }),
    ];
  });
  // Event 0 is the creation of the session.
  return events.map((event, index) => ({
    ...event,
    id: numbered("evt_", index),
    aggregateID: sessionID,
    seq: index + 1,
  }));
}
