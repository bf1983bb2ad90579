import { expect, test } from "vitest";
import { findModel } from "./providers.ts";
import { fitRequest, sendFitted } from "./request.ts";

const config = { providers: {}, variables: {} };
const DROP = { prefix_mismatch_behavior: "drop_block" };

const targetOf = (id, isFallback = false) => ({
  model: findModel(config, id),
  isFallback,
  refused: { binding: false, reasoning: new Set() },
});
const callOf = (body, betas = "") => ({
  body,
  bytes: Buffer.from(JSON.stringify(body)),
  headers: new Headers({ "anthropic-beta": betas }),
});
const sent = (body, ...target) => JSON.parse(JSON.stringify(fitRequest(callOf(body), targetOf(...target)).body));

/** Sends two steps to a provider that refuses each body in which `refuses` finds fault. Returns all the bodies. */
async function twoSteps(id, body, refuses, message) {
  const target = targetOf(id);
  const bodies = [];
  async function send(_call, fitted) {
    bodies.push(JSON.stringify(fitted));
    const error = JSON.stringify({ error: { message } });
    return refuses.test(bodies.at(-1)) ? { status: 400, headers: {}, error } : { status: 200 };
  }
  for (const _ of [1, 2]) expect(await sendFitted(callOf(body), target, send)).toEqual({ status: 200 });
  return bodies;
}

test.each([
  ["anthropic/claude-opus-5-5", DROP],
  ["amazon-bedrock/us.anthropic.claude-opus-5-5", DROP],
  ["anthropic/claude-opus-5-5@20261001", DROP],
  ["anthropic/claude-opus-4-6", undefined],
  ["anthropic/claude-opus-4-20250514", undefined],
])("%s is asked to drop stale thinking if it binds it, with no need to serialize the request again", (id, binding) => {
  const target = targetOf(id);
  const given = { model: target.model.card.name, thinking: { type: "adaptive" }, messages: [{ content: "Hi" }] };
  const { call, body } = fitRequest(callOf(given), target);
  expect(JSON.parse(call.bytes).thinking).toEqual({ type: "adaptive", block_binding: binding });
  expect(call.headers.get("anthropic-beta")).toBe(binding ? "thinking-binding-controls-2026-08-01" : "");
  for (const [field, value] of Object.entries(body)) expect(value).toBe(call.body[field]);
});

test("a gateway that refuses the binding is asked once, and is not sent it again", async () => {
  const message = "thinking.adaptive.block_binding: Extra inputs are not permitted";
  const body = { thinking: { type: "adaptive", block_binding: DROP }, messages: [] };
  expect(await twoSteps("anthropic/claude-opus-5-5", body, /block_binding/, message)).toHaveLength(3);
});

test.each([
  [
    "anthropic/claude-haiku-4-5",
    {
      messages: [
        {
          content: [
            { type: "redacted_thinking", data: "FOREIGN" },
            { type: "text", text: "KEPT" },
          ],
        },
      ],
    },
    "messages.1.content.0: Invalid `data` in `redacted_thinking` block",
  ],
  [
    "openai/gpt-6.2-sol",
    {
      input: [
        { type: "reasoning", encrypted_content: "FOREIGN" },
        { type: "message", id: "FOREIGN", content: "KEPT" },
      ],
    },
    "The encrypted content for item rs_1 could not be verified.",
  ],
  [
    "google/gemini-4-argon",
    { contents: [{ parts: [{ functionCall: { name: "KEPT" }, thoughtSignature: "FOREIGN" }] }] },
    "Corrupted thought signature.",
  ],
  [
    "openrouter/moonshotai/kimi-k2.7-code",
    { messages: [{ content: "KEPT", reasoning_details: [{ signature: "FOREIGN" }] }] },
    "Invalid `signature` in `thinking` block",
  ],
])("reasoning that %s cannot verify is refused once, and left out from then on", async (id, body, message) => {
  const bodies = await twoSteps(id, body, /FOREIGN/, message);
  expect(bodies).toHaveLength(3);
  expect(bodies[2]).toContain("KEPT");
});

test("a refusal that leaving things out cannot cure is returned", async () => {
  const failure = { status: 400, headers: {}, error: "Invalid `signature` in `thinking` block" };
  const call = callOf({ messages: [{ content: [{ type: "thinking", signature: "a" }] }] });
  expect(await sendFitted(call, targetOf("anthropic/claude-opus-5-5"), async () => failure)).toBe(failure);
});

test("repeated and invalid call ids are replaced in pairs, in the same way at every step", () => {
  const messages = ["call_0", "call_0", "functions.bash:0"].flatMap((id) => [
    { content: [{ type: "tool_use", id }] },
    { content: [{ type: "tool_result", tool_use_id: id }] },
  ]);
  const idsIn = (some) =>
    sent({ messages: some }, "anthropic/claude-opus-5-5").messages.map(({ content: [b] }) => b.id ?? b.tool_use_id);
  const ids = idsIn(messages);
  expect(ids).toEqual(["call_0", "call_0", ids[2], ids[2], ids[4], ids[4]]);
  expect(ids.join(" ")).toMatch(/^[\w ]+$/);
  expect(new Set(ids).size).toBe(3);
  expect(idsIn(messages.slice(0, 4))).toEqual(ids.slice(0, 4));
});

test("an older Claude as a fallback gets the current tools, and nothing that only the newer one takes", () => {
  const tool = (name) => ({ name, input_schema: {} });
  const changes = [
    { type: "text", text: "New rules." },
    { type: "tool_removal", tool: { name: "old" } },
    { type: "tool_addition", tool: { definition: tool("new") } },
  ];
  const body = {
    max_tokens: 100,
    thinking: { type: "adaptive", block_binding: DROP },
    output_config: { effort: "xhigh" },
    tools: [tool("old"), { ...tool("kept"), strict: true }, { ...tool("later"), defer_loading: true }],
    messages: [{ role: "system", content: changes }],
  };
  expect(sent(body, "anthropic/claude-opus-4-6", true)).toEqual({
    model: "claude-opus-4-6",
    max_tokens: 100,
    thinking: { type: "adaptive", display: "summarized" },
    output_config: { effort: "high" },
    tools: [tool("kept"), tool("new")],
    messages: [{ role: "user", content: [changes[0]] }],
  });
});

test("a chat fallback gets none of the first provider's own fields", () => {
  const body = {
    max_completion_tokens: 100,
    store: false,
    thinking: { type: "enabled" },
    reasoning: { effort: "high" },
    messages: [
      { role: "developer", content: "Rules." },
      { role: "assistant", content: "Hi.", reasoning_content: "Hm." },
    ],
  };
  expect(sent(body, "mistral/mistral-medium-latest", true)).toEqual({
    model: "mistral-medium-latest",
    max_tokens: 100,
    messages: [
      { role: "system", content: "Rules." },
      { role: "assistant", content: "Hi." },
    ],
  });
});
