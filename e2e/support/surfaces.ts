import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { nest } from "#platform/config/layers.ts";

export async function connectMcp(server, token, options) {
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/api/mcp`), { requestInit }));
  return client;
}

async function callMcp(server, token, name, input) {
  const client = await connectMcp(server, token);
  return client.callTool({ name, arguments: input }).finally(() => client.close());
}

const unescaped = (html) => html.replaceAll("&quot;", '"').replaceAll("&#x27;", "'").replaceAll("&amp;", "&");

/** Submits a page's form the way a browser without JavaScript does, and returns the response. */
export async function submitForm(person, path, isWanted, fields, sender = person) {
  const page = await (await person.request(path)).text();
  const form = page.match(/<form.*?<\/form>/gs).find(isWanted);
  const body = new FormData();
  for (const [input] of form.matchAll(/<input type="hidden"[^>]*>/g))
    body.set(/name="([^"]*)"/.exec(input)[1], unescaped(/value="([^"]*)"/.exec(input)?.[1] ?? ""));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  return sender.request(path, { method: "POST", body });
}

const configSetArgs = ({ scope, channel }, values) => [
  ...["config", "set", scope, ...(channel ? ["--channel", channel] : [])],
  ...Object.entries(values).flatMap(([key, value]) => [`--${key}`, value]),
];

/** Runs `config set` through each of the five surfaces. Each throws the server's error if the change is refused. */
export const SETTERS = {
  chat: (_server, person, target, values) => person.ask({ text: configSetArgs(target, values).join(" ") }),
  http: (_server, person, target, values) => person.call("config.set", { ...target, ...nest(values) }),
  async cli(server, { token }, target, values) {
    const { code, stderr } = await server.cli(configSetArgs(target, values), {
      env: { SWITCHBOARD_URL: server.url, SWITCHBOARD_TOKEN: token },
    });
    if (code !== 0) throw new Error(stderr);
  },
  async mcp(server, { token }, target, values) {
    const { isError, content } = await callMcp(server, token, "config_set", { ...target, ...nest(values) });
    if (isError) throw new Error(content[0].text);
  },
  async form(_server, person, { scope, channel }, values) {
    const path = { me: "/settings", channel: `/settings/channels/${channel}`, deployment: "/settings/deployment" }[
      scope
    ];
    const response = await submitForm(
      person,
      path,
      (form) => form.includes(`name="${Object.keys(values)[0]}"`),
      values,
    );
    const page = await response.text();
    if (!page.includes("Saved</span>")) throw new Error(page);
  },
};
