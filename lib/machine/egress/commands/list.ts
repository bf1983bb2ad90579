import { z } from "zod";
import { command } from "#core/command.ts";
import { bold, code, joinText, lines, type Text } from "#core/text.ts";
import { listThreadHosts } from "../policy.ts";
import { registryHosts } from "../registries/discover.ts";
import { newestRunOf, threadField } from "./allow.ts";

const row = (title: string, hosts: string[]): Text => [
  bold(`${title}:`),
  " ",
  hosts.length > 0 ? joinText(hosts.map(code), ", ") : "none",
];

export const listHosts = command({
  name: "egress.list",
  summary: "List the hosts that sandboxes may reach",
  input: z.strictObject({ thread: threadField.optional() }),
  positional: ["thread"],
  async run(context, { thread }) {
    if (thread) await newestRunOf(context, thread);
    return {
      allow: context.config.current.egress.allow,
      registries: await registryHosts(context),
      thread: thread ? await listThreadHosts(context, thread) : [],
    };
  },
  text: ({ allow, registries, thread }) =>
    lines([
      row("In egress.allow", allow),
      row("Package registries", registries),
      ...(thread.length > 0 ? [row("For this thread", thread)] : []),
    ]),
});
