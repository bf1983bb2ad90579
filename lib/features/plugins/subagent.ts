import { z } from "zod";
import { Fault } from "#core/errors.ts";
import { newId, newSecret } from "#core/ids.ts";
import type { LiveRun } from "#core/live-run.ts";
import { Reply } from "#core/reply.ts";
import { notOneOf } from "#core/suggest.ts";
import { type Tool, type ToolContext, type ToolResult, tool } from "#core/tool.ts";
import { WORKSPACE_TOOLS } from "#engine/tools/feature.ts";
import { findPrompt, type Prompt, shortName } from "./plugin.ts";

type Gate = Pick<LiveRun["gate"], "pass" | "reject">;

const ROLE =
  "You are a subagent, given one task by another agent. Your last message is all that it will see of your work.";

/** Wraps the run's gate to mark each call as the subagent's and to refuse tools that the subagent was not offered. */
function gateWithin({ run, call: within }: ToolContext, tools: readonly Tool[]): Gate {
  const names = new Set([...WORKSPACE_TOOLS, ...tools].map(({ name }) => name));
  const reject: Gate["reject"] = (call, reason) => run.gate.reject({ ...call, within }, reason);
  return {
    reject,
    async pass(call) {
      if (names.has(call.tool)) return run.gate.pass({ ...call, within });
      const output = `A subagent may not use ${call.tool}.`;
      await reject(call, output);
      return { output, isError: true };
    },
  };
}

/**
 * Runs a subagent as a second conversation in the same run. It shares the run's sandbox, identity, mode, model and
 * limits, but has its own history.
 */
async function delegate(
  context: ToolContext,
  instructions: string,
  tools: readonly Tool[],
  task: string,
): Promise<ToolResult> {
  const { run, live, signal, call: within } = context;
  const gate = gateWithin(context, tools);
  const bearer = `${run.id}.${run.attempt}.${newSecret()}`;
  const done = Promise.withResolvers<ToolResult>();
  const fail = (output: string): void => done.resolve({ output, isError: true });
  const reply = new Reply();

  function send(message: { id: string; text: string }): void {
    opening
      .then((conversation) => conversation.send({ ...message, images: [] }))
      .catch(() => fail("The subagent could not be reached."));
  }

  function conclude(): void {
    const shortfall = reply.shortfall();
    if (!shortfall) done.resolve({ output: reply.text });
    else if ("ask" in shortfall) send(shortfall.ask);
    else fail(`${shortfall.error}\n\n${reply.text}`.trim());
  }

  const receive: Parameters<LiveRun["openAside"]>[1] = (event) => {
    if (signal.aborted) return;
    switch (event.type) {
      case "delivered":
        return reply.read(event);
      case "text":
      case "text_cut":
        reply.read(event);
        return run.waitFor(run.record({ ...event, within }));
      case "thinking":
        return run.waitFor(run.record({ ...event, within }));
      case "call_failed":
        reply.addCall(event.step);
        return run.waitFor(gate.reject(event, event.reason));
      case "idle":
        return event.error ? fail(event.error) : conclude();
      case "broken":
        return run.fail(event.error);
      case "lost":
        return fail("The subagent was interrupted. It may have done some of its work.");
    }
  };

  signal.throwIfAborted();
  const stop = (): void => {
    live.delete(bearer);
    fail("The subagent was stopped.");
  };
  signal.addEventListener("abort", stop);
  // Send the subagent's tool calls to its own gate and reply, so that the run's main conversation never sees them.
  const overrides = { gate, heardOf: (step: string) => reply.addCall(step) };
  live.set(
    bearer,
    new Proxy(run, { get: (target, key) => Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key) }),
  );
  const specs = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  const opening = run.openAside({ bearer, history: newId("sub"), instructions, tools: specs }, receive);
  send({ id: newId("msg"), text: task });
  try {
    return await done.promise;
  } finally {
    signal.removeEventListener("abort", stop);
    live.delete(bearer);
    opening.then((conversation) => conversation.close()).catch(() => {});
  }
}

/**
 * Builds the tool that starts subagents. Each gets `tools` in addition to the workspace's tools, and `shared` in
 * addition to its own instructions.
 */
export function subagentTool(agents: readonly Prompt[], tools: readonly Tool[], shared: string | undefined): Tool {
  const names = agents.map((agent) => shortName(agents, agent));
  return tool({
    name: "plugin_agent",
    description: [
      "Hand a task to a specialist subagent, and wait for its answer. It shares your workspace, but not this conversation.",
      ...agents.map(({ description }, index) => `- ${names[index]}: ${description}`),
    ].join("\n"),
    needs: "none",
    input: z.object({
      agent: z.string(),
      prompt: z.string().min(1).describe("The task, with all that it needs to know"),
    }),
    async run(context, { agent: name, prompt }) {
      const agent = names.includes(name) ? findPrompt(agents, name) : undefined;
      if (!agent) throw new Fault("not_found", notOneOf(name, "a subagent", "subagents", names));
      return delegate(context, [agent.body, ROLE, shared].filter(Boolean).join("\n\n"), tools, prompt);
    },
  });
}
