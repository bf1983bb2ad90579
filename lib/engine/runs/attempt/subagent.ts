import { newId } from "#core/ids.ts";
import type { ToolResult } from "#core/tool.ts";
import { WORKSPACE_TOOLS } from "#engine/tools/builtin.ts";
import type { Tool, ToolContext } from "#engine/tools/tool.ts";
import { todayLine } from "./instructions.ts";
import { Session } from "./session.ts";

interface SubagentTask {
  instructions: string;
  /** What it may call besides the workspace's tools. */
  tools: readonly Tool[];
  prompt: string;
}

/**
 * Runs a second conversation inside a tool call, and returns its answer. It has the run's sandbox, identity, mode,
 * model and limits, and a history of its own.
 */
export async function runSubagent(
  context: ToolContext,
  { instructions, tools, prompt }: SubagentTask,
): Promise<ToolResult> {
  const result = Promise.withResolvers<ToolResult>();
  const fail = (output: string): void => result.resolve({ output, isError: true });
  const onError = (): void => fail("The subagent could not be reached.");
  const send = ({ id, text }: { id: string; text: string }): void =>
    session.send(id, async () => ({ id, text, images: [] }));

  function conclude(): void {
    const { reply } = session;
    const shortfall = reply.shortfall();
    if (!shortfall) result.resolve({ output: reply.text });
    else if ("ask" in shortfall) send(shortfall.ask);
    else fail(`${shortfall.error}\n\n${reply.text}`.trim());
  }

  const session = new Session(context, context.gate, {
    tools: [...WORKSPACE_TOOLS, ...tools],
    within: context.call,
    onError,
    onEvent(event) {
      if (event.type === "lost") fail("The subagent was interrupted. It may have done some of its work.");
      if (event.type === "idle") event.error ? fail(event.error) : conclude();
    },
  });

  context.signal.throwIfAborted();
  const finished = new AbortController();
  const signal = AbortSignal.any([context.signal, finished.signal]);
  signal.addEventListener("abort", () => fail("The subagent was stopped."));
  send({ id: newId("msg"), text: prompt });
  const opening = { history: newId("sub"), instructions: `${instructions}\n\n${todayLine()}`, entries: [] };
  session.open(opening, signal).catch(onError);
  return result.promise.finally(() => finished.abort());
}
