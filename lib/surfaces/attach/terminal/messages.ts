import type { Opening } from "../protocol.ts";

export const NOT_AVAILABLE =
  "That is not available here: this terminal is one run, with one conversation and one model. Leave, and attach again with other options.";

export function greeting({ thread, url, spec }: Opening): string {
  const tools = spec.workspace ? "Tools and !commands run in its sandbox." : "It has no workspace.";
  return `Attached to ${thread}. ${tools}\nRecorded at ${url}`;
}
