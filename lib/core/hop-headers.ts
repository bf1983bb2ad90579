const HOP_HEADERS =
  /^(:.*|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host)$/;

/** Whether a header describes one connection, so that a proxy must not forward it. `host` counts as one. */
export const isHopHeader = (name: string): boolean => HOP_HEADERS.test(name);

/** Returns the headers to forward with a body that is streamed, and so is sent without a length. */
export function forwardableHeaders<Value>(headers: Iterable<[string, Value]>): [string, Value][] {
  return [...headers].filter(([name]) => !isHopHeader(name) && name !== "content-length");
}
