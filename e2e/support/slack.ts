import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { OPTIONAL_SCOPES, SCOPES } from "#integrations/slack/manifest.ts";
import { until } from "./server.ts";
import { webApi } from "./slack-api.ts";
import { rateLimiter } from "./slack-limits.ts";

const BOT_TOKEN = "xoxb-test";
const APP_TOKEN = "xapp-test";
const SIGNING_SECRET = "signing-secret";

/** A fake Slack workspace. It serves the Web API and files, and sends events by signed HTTP or by Socket Mode. */
export class Slack {
  users = new Map([["UBOT", { id: "UBOT", name: "switchboard", team_id: "T1", is_bot: true }]]);
  channels = new Map();
  files = new Map();
  messages = [];
  ephemerals = [];
  scopes = [...SCOPES, ...OPTIONAL_SCOPES];
  /** What the bot has uploaded, by file id. */
  uploads = new Map();
  /** Pages are small, so that tests catch code that ignores the cursor. */
  pageSize = 3;
  /** Calls that broke one of Slack's limits on length or on the rate of writing. */
  limitViolations = [];
  /** Return "429", "down", "revoked", "lose" or "drop" to fail a call. The last two take effect, and then hang or hang up. */
  injectFailure = (_method, _params) => undefined;
  /** The URL of the Switchboard server that receives signed events. */
  serverUrl;
  #count = 0;
  #api = webApi(this);
  #mustWait = rateLimiter();
  #acknowledged = new Set();

  async start(transport) {
    this.transport = transport;
    this.http = createServer((request, response) => this.#serve(request, response)).listen(0, "127.0.0.1");
    await once(this.http, "listening");
    this.url = `http://127.0.0.1:${this.http.address().port}`;
    this.sockets = new WebSocketServer({ server: this.http }).on("connection", (socket) => {
      socket.on("message", (data) => this.#acknowledged.add(JSON.parse(data).envelope_id)).on("error", () => {});
      socket.send(JSON.stringify({ type: "hello" }));
    });
    const credentials =
      transport === "socket" ? { SLACK_APP_TOKEN: APP_TOKEN } : { SLACK_SIGNING_SECRET: SIGNING_SECRET };
    this.env = { SLACK_API_URL: `${this.url}/api/`, SLACK_BOT_TOKEN: BOT_TOKEN, ...credentials };
    return this;
  }

  close() {
    for (const socket of this.sockets.clients) socket.terminate();
    this.http.close().closeAllConnections();
  }

  async #serve(request, response) {
    const method = request.url.replace("/api/", "");
    const token = method === "apps.connections.open" ? APP_TOKEN : BOT_TOKEN;
    const isAuthorised = request.headers.authorization === `Bearer ${token}`;
    const upload = this.uploads.get(request.url.replace("/upload/", ""));
    if (upload) {
      upload.body = await text(request);
      return response.end("OK");
    }
    const file = this.files.get(request.url.replace("/files/", ""));
    if (file) return isAuthorised ? response.end(file.content) : response.writeHead(302, { location: "/" }).end();

    const params = Object.fromEntries(new URLSearchParams(await text(request).catch(() => "")));
    for (const field of ["blocks", "metadata"]) params[field] &&= JSON.parse(params[field]);
    const failure = this.injectFailure(method, params);
    if (failure === "down") return response.writeHead(503).end();
    const wait = failure === "429" ? 1 : this.#mustWait(method, params);
    if (wait && !failure && method.startsWith("chat.")) this.limitViolations.push(`${method}: too often`);
    if (wait) return response.writeHead(429, { "retry-after": wait }).end();

    const [scope, handle = () => ({ error: "unknown_method" })] = this.#api[method] ?? [];
    const refusal =
      isAuthorised && failure !== "revoked" ? scope && !this.scopes.includes(scope) && "missing_scope" : "invalid_auth";
    const result = refusal ? { error: refusal } : handle(params);
    if (/too_long|invalid_blocks|no_text|unknown_method/.test(result.error))
      this.limitViolations.push(`${method}: ${result.error}`);
    if (failure === "lose") return;
    if (failure === "drop") return response.destroy();
    response.writeHead(200, { "content-type": "application/json", "x-oauth-scopes": this.scopes.join(",") });
    response.end(JSON.stringify({ ok: !result.error, ...result }));
  }

  nextTs() {
    return `1700000000.${String(++this.#count).padStart(6, "0")}`;
  }

  addUser(name, fields = {}) {
    const id = `U${++this.#count}`;
    this.users.set(id, { id, name, team_id: "T1", ...fields });
    return id;
  }

  addChannel(name, members, fields = {}) {
    const id = `${fields.is_im ? "D" : "C"}${++this.#count}`;
    this.channels.set(id, { id, name, is_private: false, members: [...members, "UBOT"], ...fields });
    return id;
  }

  /** Adds two people in a channel of their own. */
  room(name, fields) {
    const [asker, other] = [this.addUser(`${name}-asker`), this.addUser(`${name}-other`)];
    return { asker, other, channel: this.addChannel(name, [asker, other], fields) };
  }

  /** Has a user ask the bot for an API token, and returns it. */
  async tokenOf(user, channel) {
    await this.say(user, channel, "<@UBOT> tokens create");
    return /sb_[\w-]+/.exec(await this.takeEphemeral(user))[0];
  }

  addFile(name, mimetype, content) {
    const id = `F${++this.#count}`;
    const info = { id, name, mimetype, size: Buffer.byteLength(content), url_private: `${this.url}/files/${id}` };
    this.files.set(id, { info, content });
    return info;
  }

  /** Sends a signed request. */
  post(body, { secret = SIGNING_SECRET, age = 0, headers, to = this.serverUrl } = {}) {
    const timestamp = Math.floor(Date.now() / 1000) - age;
    const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
    const signed = { "x-slack-request-timestamp": timestamp, "x-slack-signature": signature };
    return fetch(`${to}/api/slack/events`, {
      method: "POST",
      body,
      headers: { "content-type": "application/json", ...signed, ...headers },
    });
  }

  /** Resolves once the payload is acknowledged. */
  async #deliver(payload, { retry, to } = {}) {
    const isPress = payload.type === "block_actions";
    if (this.transport === "socket") {
      const socket = await until(() => [...this.sockets.clients].at(-1));
      const envelope = {
        envelope_id: randomUUID(),
        type: isPress ? "interactive" : "events_api",
        retry_attempt: retry,
      };
      socket.send(JSON.stringify({ ...envelope, payload }));
      const isAcknowledged = () => this.#acknowledged.has(envelope.envelope_id);
      await until(() => isAcknowledged() || socket.readyState === socket.CLOSED);
      // Like Slack, send the payload again if the socket closed before it was acknowledged.
      return isAcknowledged() ? undefined : this.#deliver(payload, { retry: (retry ?? 0) + 1 });
    }
    const json = JSON.stringify(payload);
    const headers = isPress
      ? { "content-type": "application/x-www-form-urlencoded" }
      : retry && { "x-slack-retry-num": retry };
    const response = await this.post(isPress ? String(new URLSearchParams({ payload: json })) : json, { headers, to });
    if (!response.ok) throw new Error(`The server answered ${response.status}: ${await response.text()}`);
  }

  emit(event, options) {
    return this.#deliver({ type: "event_callback", team_id: "T1", event_id: `Ev${++this.#count}`, event }, options);
  }

  /** Adds a message without telling the bot. */
  write(user, channel, text, fields = {}) {
    const message = { type: "message", user, channel, text, ts: this.nextTs(), ...fields };
    this.messages.push(message);
    return message;
  }

  /** Posts a user's message. As in Slack, a mention is sent both as `message` and as `app_mention`. */
  async say(user, channel, text, fields) {
    const message = this.write(user, channel, text, fields);
    const isMention = text.includes("<@UBOT>") && !channel.startsWith("D");
    await Promise.all([this.emit(message), isMention && this.emit({ ...message, type: "app_mention" })]);
    return message;
  }

  press(user, message, actionId) {
    const { value } = buttonsOn(message).find(({ action_id }) => action_id === actionId);
    const actions = [{ action_id: actionId, value, action_ts: this.nextTs() }];
    return this.#deliver({
      type: "block_actions",
      user: { id: user },
      channel: { id: message.channel },
      message,
      actions,
    });
  }

  /** Returns the id of the bot's direct message with a user, and opens it if need be. */
  directChannel(user) {
    const open = [...this.channels.values()].find(({ is_im, members }) => is_im && members.includes(user));
    return open?.id ?? this.addChannel(undefined, [user], { is_im: true, is_private: true });
  }

  directTo(user) {
    return this.messages.filter((item) => item.user === "UBOT" && item.channel === this.directChannel(user));
  }

  /** Returns the bot's posts in a message's thread. */
  repliesTo({ ts, thread_ts = ts }) {
    return this.messages.filter((item) => item.user === "UBOT" && item.thread_ts === thread_ts);
  }

  /** Waits until one of the bot's posts in the thread contains the text, and returns that post. */
  shows(message, text) {
    return until(() => this.repliesTo(message).find((item) => visibleText(item).includes(text)));
  }

  /** Waits for an ephemeral message to the user, removes it from the list and returns its text. */
  async takeEphemeral(user) {
    const message = await until(() => this.ephemerals.find((item) => item.user === user));
    this.ephemerals.splice(this.ephemerals.indexOf(message), 1);
    return message.text;
  }
}

const partsOf = ({ blocks = [] }) =>
  blocks.flatMap((block) => [block.text, block.accessory, ...(block.elements ?? [])]);

export const buttonsOn = (message) => partsOf(message).filter((part) => part?.type === "button");

export const visibleText = (message) =>
  message.blocks
    ? partsOf(message)
        .flatMap((part) => (part?.type === "mrkdwn" ? part.text : []))
        .join("\n")
    : message.text;

export const runIdOn = (card) => /\/runs\/(run_\w+)/.exec(visibleText(card))[1];
