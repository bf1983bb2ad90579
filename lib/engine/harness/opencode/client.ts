import { createParser } from "eventsource-parser";
import { Pool } from "undici";
import { AppError } from "#core/errors.ts";
import type { WatchedProcess } from "../process.ts";

export type ApiCall = <Data = unknown>(method: "GET" | "POST" | "DELETE", path: string, body?: object) => Promise<Data>;

/** Returns the environment variables for an OpenCode server of either version. */
export function serverVariables(config: object, password: string, ...alsoOff: string[]): Record<string, string> {
  const off = ["PROJECT_CONFIG", "MODELS_FETCH", "AUTOUPDATE", "CLAUDE_CODE", "FILEWATCHER", "FFF", ...alsoOff];
  return {
    ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    OPENCODE_SERVER_PASSWORD: password,
    // At the default of 256 open requests, the whole server freezes.
    BUN_CONFIG_MAX_HTTP_REQUESTS: "4096",
  };
}

export const authorizationFor = (password: string): string => `Basic ${btoa(`opencode:${password}`)}`;

/** Subscribes to a server's events, and returns a function that calls its API. */
export async function connect<Event>(
  watched: WatchedProcess,
  { url, password, eventsPath }: { url: URL; password: string; eventsPath: string },
  onEvent: (event: Event) => void,
): Promise<ApiCall> {
  const pool = new Pool(url.origin);
  watched.exited.then(() => pool.destroy());
  const headers = { authorization: authorizationFor(password), "content-type": "application/json" };

  // OpenCode does not replay missed events, so a broken stream stops the host and its runs resume on a new one.
  const events = await watched.starting(pool.request({ method: "GET", path: eventsPath, headers, bodyTimeout: 0 }));
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  const decoder = new TextDecoder();
  events.body.on("data", (chunk) => parser.feed(decoder.decode(chunk, { stream: true })));
  events.body.on("error", () => {}).once("close", watched.stop);

  return async (method, path, body) => {
    const response = await pool.request({ method, path, headers, body: body && JSON.stringify(body) });
    const text = await response.body.text();
    if (response.statusCode >= 300)
      throw new AppError("unavailable", `OpenCode answered ${response.statusCode} to ${path}: ${text.slice(0, 500)}`);
    return text && JSON.parse(text);
  };
}

/** The error for a plugin that failed to load. OpenCode would carry on without it and run its own tools, ungated. */
export function relayMissingError(cause: string): AppError {
  return new AppError("unavailable", `OpenCode did not load the relay, so it gets no run. ${cause}`);
}
