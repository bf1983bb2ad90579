type Words = Partial<Record<"agent" | "model" | "effort" | "mode" | "repo", string>>;

const SETTING = /^(agent|model|effort|mode):[^\S\n]*(\S+?),?(?:\s+|$)/i;
const REPO = /^in\s+([^\s:]+):(?!\/\/)\s*/i;

/** Takes `agent:`, `model:`, `effort:`, `mode:` and `in <repo>:` off the front of a request. The rest is left as it was. */
export function takeLeadingWords(text: string): Words & { text: string } {
  const setting = SETTING.exec(text);
  const match = setting ?? REPO.exec(text);
  if (!match) return { text };
  const [taken, first = "", second] = match;
  return { [setting ? first.toLowerCase() : "repo"]: second ?? first, ...takeLeadingWords(text.slice(taken.length)) };
}
