import { AppError, isAppError } from "#core/errors.ts";
import { streamResponse } from "#core/streamed.ts";

export type Send = (event: string, data: unknown, id?: number) => void;

const MAX_PER_PERSON = 500;

/** How many streams each person has open on this node. */
const open = new Map<string, number>();

/** Streams server-sent events until `produce` finishes, the client disconnects or the user loses access. */
export function eventStream(
  request: Request,
  person: string,
  produce: (send: Send, signal: AbortSignal) => Promise<unknown>,
): Response {
  const count = (by: number): unknown => open.set(person, (open.get(person) ?? 0) + by);
  if (open.get(person) === MAX_PER_PERSON)
    throw new AppError(
      "rate_limited",
      `You have ${MAX_PER_PERSON} streams open, which is the limit. Close some first.`,
    );
  count(1);
  return streamResponse("text/event-stream", async (write) => {
    const { signal } = request;
    const send: Send = (event, data, id) =>
      write(`event: ${event}\n${id ? `id: ${id}\n` : ""}data: ${JSON.stringify(data)}\n\n`);
    // The headers are not sent until the first bytes are written.
    write("retry: 1000\n\n");
    try {
      await produce(send, signal);
    } catch (error) {
      // After an `AppError` the browser reconnects, and that request reports the error.
      if (!signal.aborted && !isAppError(error)) throw error;
    } finally {
      count(-1);
    }
  });
}
