// Local servers and gateways stream tool calls with no id, or with the id of another call. A harness then fails the
// step, or merges two calls into one.
import { randomUUID } from "node:crypto";
import { asFields } from "#core/fields.ts";
import { callIdFrom, itemsOf } from "./history.ts";

type Fields = Record<string, unknown>;

/** Repairs the tool calls of one response. */
export interface CallRepair {
  /** Only the events that contain this text are parsed. */
  marker: string;
  /** Changes the event in place, and returns whether it did. */
  repair(event: Fields): boolean;
}

/** Returns a function that returns the id that it is given, or a new one if that is missing or was given before. */
function uniqueIds(): (given: unknown) => string {
  const used = new Set<string>();
  return (given) => {
    const id = typeof given === "string" && given && !used.has(given) ? given : callIdFrom(randomUUID());
    used.add(id);
    return id;
  };
}

function assign(target: Fields, name: string, value: unknown): boolean {
  const isChange = target[name] !== value;
  target[name] = value;
  return isChange;
}

export function repairAnthropicCalls(): CallRepair {
  const unique = uniqueIds();
  return {
    marker: '"tool_use"',
    repair(event) {
      const block = asFields(event.content_block);
      return block.type === "tool_use" && assign(block, "id", unique(block.id));
    },
  };
}

export function repairGoogleCalls(): CallRepair {
  const unique = uniqueIds();
  return {
    marker: '"functionCall"',
    repair: (event) =>
      itemsOf(asFields(itemsOf(event.candidates)[0]?.content).parts)
        .map((part) => asFields(part.functionCall))
        // Ids are optional in this API format.
        .map((call) => Boolean(call.id) && assign(call, "id", unique(call.id)))
        .includes(true),
  };
}

export function repairResponsesCalls(): CallRepair {
  const unique = uniqueIds();
  const ids = new Map<unknown, string>();
  function repairItem(item: Fields, position: unknown): boolean {
    if (item.type !== "function_call") return false;
    ids.set(position, ids.get(position) ?? unique(item.call_id));
    return assign(item, "call_id", ids.get(position));
  }
  return {
    marker: '"function_call"',
    repair: ({ item, output_index: position, response }) =>
      item
        ? repairItem(asFields(item), position ?? asFields(item).id)
        : itemsOf(asFields(response).output).map(repairItem).includes(true),
  };
}

interface ChatCall {
  index: number;
  id: string;
  givenId: unknown;
  name: unknown;
  input: string;
}

function isWholeJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether a piece at the index of an earlier call starts another call. Some servers give every call the index 0. */
function startsAnother(open: ChatCall, id: unknown, name: unknown, input: string): boolean {
  if (!name || !open.name) return false;
  const isOther = name !== open.name || Boolean(id && open.givenId && id !== open.givenId);
  if (!open.input) return name !== open.name;
  return (isOther || (input.trim() !== "" && input !== open.input)) && isWholeJson(open.input);
}

export function repairChatCalls(): CallRepair {
  const unique = uniqueIds();
  const byIndex = new Map<unknown, ChatCall>();
  let count = 0;

  function repairPiece(piece: Fields): boolean {
    const called = asFields(piece.function);
    const input = typeof called.arguments === "string" ? called.arguments : "";
    const open = byIndex.get(piece.index);
    if (!open || startsAnother(open, piece.id, called.name, input)) {
      const call = { index: count++, id: unique(piece.id), givenId: piece.id, name: called.name, input };
      byIndex.set(piece.index, call);
      return [assign(piece, "index", call.index), assign(piece, "id", call.id)].includes(true);
    }
    // Some servers end by sending the whole call again.
    const isRepeat = Boolean(called.name && input) && input === open.input && isWholeJson(input);
    open.name ||= called.name;
    if (!isRepeat) open.input += input;
    return [
      assign(piece, "index", open.index),
      typeof piece.id === "string" && assign(piece, "id", open.id),
      isRepeat && assign(called, "arguments", ""),
    ].includes(true);
  }

  return {
    marker: '"tool_calls"',
    repair: (event) =>
      itemsOf(asFields(itemsOf(event.choices)[0]?.delta).tool_calls)
        .map(repairPiece)
        .includes(true),
  };
}
