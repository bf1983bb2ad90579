import { messageError } from "./slack-limits.ts";

/** Implements Slack's Web API for the fake workspace. Each method maps to its required scope and its handler. */
export function webApi(slack) {
  function page(field, items, { cursor, limit }) {
    const from = Number(cursor || 0);
    const to = from + Math.min(Number(limit), slack.pageSize);
    return { [field]: items.slice(from, to), response_metadata: { next_cursor: to < items.length ? String(to) : "" } };
  }
  const inChannel = (handle) => (params) => {
    const channel = slack.channels.get(params.channel);
    const isVisible = channel && (!channel.is_private || channel.members.includes("UBOT"));
    return isVisible ? handle(params, channel) : { error: "channel_not_found" };
  };
  const writing = (handle) =>
    inChannel((params, channel) => (messageError(params) ? { error: messageError(params) } : handle(params, channel)));
  const post = writing((params, { members }) => {
    if (!members.includes("UBOT")) return { error: "not_in_channel" };
    const message = { ...params, ts: slack.nextTs(), user: "UBOT", bot_id: "B1" };
    slack.messages.push(message);
    return { ts: message.ts };
  });
  const withMetadataIf = (params) => (item) => (params.include_all_metadata ? item : { ...item, metadata: undefined });
  return {
    "auth.test": [undefined, () => ({ user_id: "UBOT", user: "switchboard", team_id: "T1", team: "Acme" })],
    "apps.connections.open": [undefined, () => ({ url: slack.url.replace("http", "ws") })],
    "users.info": [
      "users:read",
      ({ user }) => (slack.users.has(user) ? { user: slack.users.get(user) } : { error: "user_not_found" }),
    ],
    "users.list": ["users:read", (params) => page("members", [...slack.users.values()], params)],
    "users.conversations": [
      "groups:read",
      (params) => {
        const shared = [...slack.channels.values()].filter(
          ({ members, is_private, is_im }) =>
            !is_im &&
            [params.user ?? "UBOT", "UBOT"].every((id) => members.includes(id)) &&
            params.types.includes(is_private ? "private_channel" : "public_channel"),
        );
        return page("channels", shared, params);
      },
    ],
    "conversations.info": ["channels:read", inChannel((_, channel) => ({ channel }))],
    "conversations.members": ["groups:read", inChannel((params, { members }) => page("members", members, params))],
    "conversations.replies": [
      "channels:history",
      inChannel((params) => {
        const thread = slack.messages.filter(({ ts, thread_ts }) => [ts, thread_ts].includes(params.ts));
        const shown = thread.map(withMetadataIf(params));
        return page("messages", shown, params);
      }),
    ],
    "files.info": [
      "files:read",
      ({ file }) => (slack.files.has(file) ? { file: slack.files.get(file).info } : { error: "file_not_found" }),
    ],
    "files.getUploadURLExternal": [
      "files:write",
      ({ filename, length }) => {
        if (!filename || !Number(length)) return { error: "invalid_arguments" };
        const id = `F${slack.nextTs()}`;
        slack.uploads.set(id, { filename });
        return { file_id: id, upload_url: `${slack.url}/upload/${id}` };
      },
    ],
    "files.completeUploadExternal": [
      "files:write",
      ({ files, channel_id, thread_ts }) => {
        const [{ id, title }] = JSON.parse(files);
        if (!slack.uploads.get(id)?.body) return { error: "file_not_found" };
        if (!slack.channels.get(channel_id)?.members.includes("UBOT")) return { error: "not_in_channel" };
        Object.assign(slack.uploads.get(id), { title, channel_id, thread_ts });
        return { files: [{ id, title }] };
      },
    ],
    "conversations.history": [
      "channels:history",
      inChannel((params) => {
        const posts = slack.messages.filter(({ channel, thread_ts }) => channel === params.channel && !thread_ts);
        return page("messages", posts.toReversed().map(withMetadataIf(params)), params);
      }),
    ],
    // A user's id stands for the bot's direct message with them.
    "chat.postMessage": [
      "chat:write",
      ({ channel, ...params }) =>
        post({ ...params, channel: slack.users.has(channel) ? slack.directChannel(channel) : channel }),
    ],
    "chat.postEphemeral": [
      "chat:write",
      writing((params, { members }) => {
        if (!members.includes(params.user)) return { error: "user_not_in_channel" };
        // Slack accepts an ephemeral message in a thread that has no replies, but never shows it.
        if (!params.thread_ts || slack.messages.some(({ thread_ts }) => thread_ts === params.thread_ts))
          slack.ephemerals.push(params);
        return {};
      }),
    ],
    "chat.update": [
      "chat:write",
      writing(({ ts, text, blocks }) => {
        const message = slack.messages.find((item) => item.ts === ts);
        return message ? { ts: Object.assign(message, { text, blocks }).ts } : { error: "message_not_found" };
      }),
    ],
  };
}
