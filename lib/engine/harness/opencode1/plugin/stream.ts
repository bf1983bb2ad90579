import type { WireName } from "#platform/config/blocks/providers.ts";

/** What shows that an answer came to its end. A model's own words cannot match, because their quotes are escaped. */
const END: Record<WireName, RegExp> = {
  "anthropic-messages": /"type": ?"(message_stop|error)"/,
  "openai-chat": /"finish_reason": ?"|^data: ?\[DONE\]|"error": ?[{"]/m,
  "openai-responses": /"type": ?"(response\.(completed|incomplete|failed)|error)"/,
  google: /"(finishReason|blockReason)": ?"|"error": ?\{/,
};

/** Such a call may have run, so the model must see its result and not be asked the same again. */
const CALL = /"type": ?"(tool_use|function_call)"|"tool_calls": ?\[\s*\{|"functionCall": ?\{/;

/** Longer than any of the patterns. */
const OVERLAP = 64;

/** OpenCode 1 takes a stream that was cut for a whole step. With this `fetch`, it is a lost connection, and is retried. */
export function noticingCuts(wire: WireName): (url: string, request: RequestInit) => Promise<Response> {
  return async (url, request) => {
    const response = await fetch(url, request);
    if (!response.ok || !response.body) return response;
    const decoder = new TextDecoder();
    let recent = "";
    let stands = false;
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        recent = recent.slice(-OVERLAP) + decoder.decode(chunk);
        stands ||= END[wire].test(recent) || CALL.test(recent);
        controller.enqueue(chunk);
      },
      flush() {
        if (!stands) throw Object.assign(new Error("Connection lost before the answer ended"), { code: "ECONNRESET" });
      },
    });
    return new Response(response.body.pipeThrough(watch), response);
  };
}
