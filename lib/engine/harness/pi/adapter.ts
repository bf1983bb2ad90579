import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { builtPath } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { readLines, writeLine } from "#core/json-lines.ts";
import { spawnHost } from "#machine/sandbox/host.ts";
import type { Harness, HarnessEvent, HarnessSettings, Host, HostServices } from "../contract.ts";
import { watchProcess } from "../process.ts";
import type { FromHost, HostOptions, ToHost } from "./protocol.ts";
import { isAnswer, toCall, toEntries } from "./translate.ts";

export function hostOptions(server: string, settings: HarnessSettings): HostOptions {
  const { "compaction.reserveTokens": reserveTokens, "compaction.keepRecentTokens": keepRecentTokens } =
    settings as Record<string, number>;
  return { server, compaction: { reserveTokens, keepRecentTokens } };
}

async function startHost(services: HostServices, settings: HarnessSettings): Promise<Host> {
  const { env, urls } = services;
  const options = hostOptions(urls.local, settings);
  const piPackage = dirname(dirname(fileURLToPath(import.meta.resolve("@earendil-works/pi-coding-agent"))));
  const host = spawnHost(
    {
      files: { program: builtPath(env.root, "pi"), pi: piPackage },
      launch: ({ files, node }) => ({
        command: [node, `${files.program}/main.mjs`, JSON.stringify(options)],
        env: { PI_OFFLINE: "1", PI_PACKAGE_DIR: files.pi },
      }),
    },
    services,
  );
  const { exited, stop, starting } = watchProcess("pi", host);
  const sendToHost = (message: ToHost): void => writeLine(host.child.stdin, message);

  const ready = Promise.withResolvers<string>();
  let pong = Promise.withResolvers<void>();
  const conversations = new Map<string, { opened(error?: string): void; onEvent(event: HarnessEvent): void }>();
  readLines<FromHost>(host.child.stdout, (message) => {
    if (message.op === "ready") ready.resolve(message.version);
    else if (message.op === "pong") pong.resolve();
    else if (message.op === "opened") conversations.get(message.id)?.opened(message.error);
    else conversations.get(message.id)?.onEvent(message.event);
  });
  host.child.stdout.once("close", stop);
  exited.then(() => {
    for (const { opened } of conversations.values()) opened("its host stopped");
  });
  const version = await starting(ready.promise);
  const pid = host.pid();

  return {
    pid,
    version,
    exited,
    stop,
    ping() {
      pong = Promise.withResolvers();
      sendToHost({ op: "ping" });
      return pong.promise;
    },
    async open(spec, onEvent) {
      const id = newId("pi");
      const error = await new Promise<string | undefined>((opened) => {
        conversations.set(id, { opened, onEvent });
        sendToHost({ op: "open", id, spec });
      });
      if (error) {
        conversations.delete(id);
        throw new AppError("unavailable", `pi could not open the conversation: ${error}`);
      }
      return {
        facts: { pid, conversation: id },
        send: async (message) => sendToHost({ op: "send", id, message }),
        async close() {
          conversations.delete(id);
          sendToHost({ op: "close", id });
        },
      };
    },
  };
}

export const pi: Harness = { startHost, toCall, toEntries, isAnswer };
