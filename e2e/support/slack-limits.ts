// The limits that Slack documents for messages and for calls.

const PER_MINUTE = {
  "chat.update": 50,
  "conversations.info": 50,
  "conversations.replies": 50,
  "users.conversations": 50,
  "users.list": 20,
};

/** Returns a function that gives the seconds a call must wait, or 0. Each channel allows one post per second. */
export function rateLimiter() {
  const calls = new Map();
  return (method, { channel }) => {
    const isPost = method === "chat.postMessage";
    const [key, limit, window] = isPost ? [channel, 1, 950] : [method, PER_MINUTE[method] ?? 100, 60_000];
    const recent = (calls.get(key) ?? []).filter((at) => at > Date.now() - window);
    if (recent.length >= limit) return Math.ceil((recent[0] + window - Date.now()) / 1000);
    calls.set(key, [...recent, Date.now()]);
    return 0;
  };
}

function isValid({ text, elements = [], accessory }) {
  const parts = [...elements, ...(accessory ? [accessory] : [])];
  const buttons = parts.filter(({ type }) => type === "button");
  const texts = [...(text ? [text] : []), ...parts.filter(({ type }) => type === "mrkdwn")];
  return (
    texts.every((part) => part.text.length > 0 && part.text.length <= 3000) &&
    buttons.every((part) => part.text.text.length <= 75 && part.value.length <= 2000) &&
    new Set(buttons.map(({ action_id }) => action_id)).size === buttons.length
  );
}

/** Returns Slack's error code for an invalid message. Slack splits posts over 4,000 characters, but this refuses them. */
export function messageError({ text = "", blocks = [] }) {
  if (text === "" && blocks.length === 0) return "no_text";
  if (text.length > 4000) return "msg_too_long";
  if (JSON.stringify(blocks).length > 13_000) return "msg_blocks_too_long";
  return blocks.length <= 50 && blocks.every(isValid) ? undefined : "invalid_blocks";
}
