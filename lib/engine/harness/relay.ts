// Runs inside the hosts. A harness's tools do nothing but send their calls to the gate through this function.
import type { CallRef } from "#core/events.ts";
import type { ToolResult } from "#core/tool.ts";

export interface RelayedCall extends CallRef {
  tool: string;
  input: unknown;
  /** The conversation of the subagent that made the call, if one did. */
  subagent?: string;
}

export type Post = (
  url: string,
  request: { method: "POST"; headers: Record<string, string>; body: string; signal?: AbortSignal },
) => Promise<{ json(): Promise<unknown> }>;

export async function relay(
  server: string,
  bearer: string,
  call: RelayedCall,
  signal?: AbortSignal,
  post: Post = fetch,
): Promise<ToolResult> {
  const request = {
    method: "POST" as const,
    headers: { authorization: `Bearer ${bearer}`, "content-type": "application/json" },
    body: JSON.stringify(call),
    signal,
    // OpenCode's runtime would otherwise give up on a long call.
    timeout: false,
  };
  const answer = (await (await post(`${server}/api/gate`, request)).json()) as ToolResult & { error?: Error };
  return answer.error ? { output: answer.error.message, isError: true } : answer;
}
