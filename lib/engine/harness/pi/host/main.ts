// The pi host, which runs pi's SDK in a separate process and is controlled over stdio.
import { VERSION } from "@earendil-works/pi-coding-agent";
import { Agent, setGlobalDispatcher } from "undici";
import { messageOf } from "#core/errors.ts";
import { readLines, writeLine } from "#core/json-lines.ts";
import type { FromHost, HostOptions, ToHost } from "../protocol.ts";
import { type HostedConversation, openConversation } from "./conversation.ts";
import { createRuntime } from "./session.ts";

// By default `fetch` gives up after 5 minutes of silence, which is sooner than the proxy does.
setGlobalDispatcher(new Agent({ headersTimeout: 0, bodyTimeout: 0 }));

const options: HostOptions = JSON.parse(process.argv[2] ?? "");
const runtime = await createRuntime();
const conversations = new Map<string, HostedConversation>();
const sendToServer = (message: FromHost): void => writeLine(process.stdout, message);

readLines<ToHost>(process.stdin, async (request) => {
  if (request.op === "ping") return sendToServer({ op: "pong" });
  const { id } = request;
  const conversation = conversations.get(id);
  if (request.op === "send") return conversation?.send(request.message);
  if (request.op === "close") {
    conversations.delete(id);
    return conversation?.close();
  }
  try {
    conversations.set(
      id,
      await openConversation(runtime, options, request.spec, (event) => sendToServer({ op: "event", id, event })),
    );
    sendToServer({ op: "opened", id });
  } catch (error) {
    sendToServer({ op: "opened", id, error: messageOf(error) });
  }
});
// An unhandled rejection in one conversation must not end the others.
process.on("unhandledRejection", console.error);
process.stdin.on("end", () => process.exit());
sendToServer({ op: "ready", version: VERSION });
