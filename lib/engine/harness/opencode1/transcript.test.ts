import { expect, test } from "vitest";
import { orderAsSeen } from "./plugin/prompt.ts";
import { toEntry, toEvents } from "./transcript.ts";

const user = (id, ...parts) => ({ info: { id, role: "user" }, parts });
const step = (id, parentID) => ({ info: { id, role: "assistant", parentID }, parts: [] });

function imported(messages) {
  const entries = messages.map((message) => toEntry(message.info.id, message));
  const data = toEvents(entries, "ses_1").map((event) => event.data);
  return data.flatMap(({ info }) =>
    info ? { info, parts: data.flatMap(({ part }) => (part?.messageID === info.id ? part : [])) } : [],
  );
}

test("a compaction keeps its tail, whether it names a stored message or an imported one", () => {
  const early = [user("msg_a"), step("msg_b", "msg_a"), user("msg_c"), step("msg_d", "msg_c")];
  for (const tail_start_id of ["msg_c", imported(early)[2].info.id]) {
    const messages = imported([...early, user("msg_e", { type: "compaction", tail_start_id }), step("msg_f", "msg_e")]);
    expect(messages[4].parts[0].tail_start_id).toBe(messages[2].info.id);
    expect(messages[5].info.parentID).toBe(messages[4].info.id);
  }
});

test("a message created by OpenCode is never mistaken for an imported one, whatever its timestamp", () => {
  const own = "msg_0a1b2c3d4001AbCdEfGhIjKlMn";
  const messages = imported([user("msg_a"), user(own), user("msg_e", { type: "compaction", tail_start_id: own })]);
  expect(messages[2].parts[0].tail_start_id).toBe(messages[1].info.id);
});

test("messages that a step never saw come after it", () => {
  const messages = [user("1"), user("2"), user("late"), user("later"), step("a", "2"), step("b", "later")];
  orderAsSeen(messages);
  expect(messages.map(({ info }) => info.id)).toEqual(["1", "2", "a", "late", "later", "b"]);
});
