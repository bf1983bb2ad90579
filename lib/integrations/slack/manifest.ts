import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";

export const SCOPES: readonly string[] = [
  "app_mentions:read",
  "channels:history",
  "channels:read",
  "chat:write",
  "files:read",
  "groups:history",
  "groups:read",
  "im:history",
  "mpim:history",
  "mpim:read",
  "users:read",
];

/** Without this, shared files are only linked. */
export const OPTIONAL_SCOPES: readonly string[] = ["files:write"];

/** Events after which a channel's name, privacy or members may differ. */
export const CHANNEL_EVENTS: readonly string[] = [
  "channel_rename",
  "group_deleted",
  "group_left",
  "group_rename",
  "member_joined_channel",
  "member_left_channel",
];

const MESSAGE_EVENTS = ["app_mention", "message.channels", "message.groups", "message.im", "message.mpim"];
const EVENTS = [...MESSAGE_EVENTS, ...CHANNEL_EVENTS, "channel_id_changed", "user_change"];

export const slackManifest = command({
  name: "slack.manifest",
  summary: "Print the manifest from which Slack creates the app",
  input: z.strictObject({
    transport: z
      .enum(["socket", "http"])
      .optional()
      .describe("By default http if PUBLIC_BASE_URL is an https address, else socket"),
    name: z
      .string()
      .trim()
      .regex(/^[\w.-]{1,35}$/, "use up to 35 letters, digits and . _ -")
      .default("Switchboard")
      .describe("What people type after the @"),
  }),
  async run({ urls }, { transport, name }) {
    const reachable = urls.public.startsWith("https:");
    const socket = transport ? transport === "socket" : !reachable;
    if (!socket && !reachable)
      throw new AppError("setup", "Slack needs an https address. Set PUBLIC_BASE_URL, or use --transport socket.");
    const address = socket ? {} : { request_url: `${urls.public}/api/slack/events` };
    return {
      display_information: { name, description: "Runs coding agents for your team" },
      features: {
        app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
        bot_user: { display_name: name.toLowerCase(), always_online: true },
      },
      oauth_config: { scopes: { bot: [...SCOPES, ...OPTIONAL_SCOPES] } },
      settings: {
        event_subscriptions: { ...address, bot_events: EVENTS },
        interactivity: { is_enabled: true, ...address },
        socket_mode_enabled: socket,
        org_deploy_enabled: false,
        token_rotation_enabled: false,
      },
    };
  },
});
