import type { ApiFormatName } from "#platform/config/blocks/providers.ts";

/** Matches the end of a response in each API format. The model's text cannot match, because its quotes are escaped. */
const END: Record<ApiFormatName, RegExp> = {
  "anthropic-messages": /"type": ?"(message_stop|error)"/,
  "openai-chat": /"finish_reason": ?"|^data: ?\[DONE\]|"error": ?[{"]/m,
  "openai-responses": /"type": ?"(response\.(completed|incomplete|failed)|error)"/,
  google: /"(finishReason|blockReason)": ?"|"error": ?\{/,
};

/** Matches a tool call. The call may already have run, so a response that contains one must not be retried. */
const CALL = /"type": ?"(tool_use|function_call)"|"tool_calls": ?\[\s*\{|"functionCall": ?\{/;

/** How many characters are kept between chunks. This is longer than any of the patterns. */
const OVERLAP = 64;

/**
 * Returns a `fetch` that reports a truncated stream as a lost connection, which is retried. Otherwise OpenCode 1 would
 * treat it as a complete step.
 */
export function createTruncationAwareFetch(
  wire: ApiFormatName,
): (url: string, request: RequestInit) => Promise<Response> {
  return async (url, request) => {
    const response = await fetch(url, request);
    if (!response.ok || !response.body) return response;
    const decoder = new TextDecoder();
    let recent = "";
    let isUsable = false;
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        recent = recent.slice(-OVERLAP) + decoder.decode(chunk);
        isUsable ||= END[wire].test(recent) || CALL.test(recent);
        controller.enqueue(chunk);
      },
      flush() {
        if (!isUsable)
          throw Object.assign(new Error("Connection lost before the answer ended"), { code: "ECONNRESET" });
      },
    });
    return new Response(response.body.pipeThrough(watch), response);
  };
}
