import { setTimeout as sleep } from "node:timers/promises";
import * as pi from "@earendil-works/pi-coding-agent";
import { WORKSPACE } from "#core/constants.ts";
import { cliCommand } from "#core/program.ts";
import { hostOptions } from "#engine/harness/pi/adapter.ts";
import { openConversation } from "#engine/harness/pi/host/conversation.ts";
import { createRuntime } from "#engine/harness/pi/host/session.ts";
import type { Link } from "./link.ts";
import { startBridge } from "./loopback.ts";
import { greeting, NOT_AVAILABLE } from "./messages.ts";

interface EditInput {
  edits?: { oldText?: string; newText?: string }[];
}

interface PrivateMethods {
  [name: string]: (text: string) => void;
  showStatus(text: string): void;
}

/** UI actions that would switch the conversation, model or account, or send the conversation elsewhere. */
const SWITCHED_OFF = [
  ...["handleClearCommand", "handleCloneCommand", "handleImportCommand", "handleReloadCommand", "showSessionSelector"],
  ...["showTreeSelector", "showUserMessageSelector", "showTrustSelector", "handleShareCommand", "handleBugCommand"],
  ...["handleModelCommand", "showModelSelector", "showModelsSelector", "cycleModel"],
  ...["handleThinkingCommand", "cycleThinkingLevel", "handleLoginCommand", "showOAuthSelector"],
  // These would write to the temporary folder, which is deleted on exit.
  ...["handleExportCommand", "handleDebugCommand"],
];

/** Renders an edit from the call's input. By default, pi would preview it by reading the file from this machine. */
function editFromItsInput(tool: pi.ToolDefinition): pi.ToolDefinition {
  const { renderCall, renderResult } = tool;
  if (!renderCall || !renderResult) return tool;
  const marked = (mark: string, text = ""): string => text.replace(/^/gm, `${mark} `);
  return {
    ...tool,
    renderCall: (input, theme, context) => renderCall(input, theme, { ...context, argsComplete: false }),
    renderResult(result, options, theme, context) {
      const edits = context.isError ? [] : ((context.args as EditInput | undefined)?.edits ?? []);
      const diff = edits.map(({ oldText, newText }) => `${marked("-", oldText)}\n${marked("+", newText)}`).join("\n");
      return renderResult({ ...result, details: { diff } }, options, theme, context);
    },
  };
}

/** Wraps the session for the UI, so that typed input goes to the server, which records it and sends it back. */
function wrapSessionForUi(
  session: pi.AgentSession,
  link: Link,
  refused: (text: string, error: Error) => void,
): pi.AgentSession {
  const say = (text: string): Promise<void> => link.say({ text }).catch((error) => refused(text, error));
  const operations: pi.BashOperations = {
    async exec(command, _cwd, { onData, signal }) {
      signal?.addEventListener("abort", () => link.interrupt());
      const { output, exitCode } = await link.command(command);
      onData(Buffer.from(output));
      return { exitCode };
    },
  };
  const overrides: Record<PropertyKey, unknown> = {
    prompt: say,
    steer: say,
    followUp: say,
    // A message that is in the record cannot be taken back.
    clearQueue: () => ({ steering: [], followUp: [] }),
    getSteeringMessages: () => session.getSteeringMessages().map(link.backgrounds.strip),
    executeBash: (command, onChunk) => session.executeBash(command, onChunk, { operations }),
    getToolDefinition(name) {
      const tool = session.getToolDefinition(name);
      return tool && name === "edit" ? editFromItsInput(tool) : tool;
    },
  } satisfies Partial<Record<keyof pi.AgentSession, unknown>> &
    Pick<pi.AgentSession, "executeBash" | "getToolDefinition">;
  return new Proxy(session, {
    get(_, key) {
      const value = Object.hasOwn(overrides, key) ? overrides[key] : Reflect.get(session, key);
      return typeof value === "function" ? value.bind(session) : value;
    },
  });
}

/** Shows pi's UI on the same conversation that a shared host would run. Resolves when the UI exits or the run ends. */
export async function show(link: Link): Promise<void> {
  const { spec, settings } = link.opening;
  const modelRuntime = await createRuntime();
  const options = hostOptions(await startBridge(link), settings);
  const conversation = await openConversation(modelRuntime, options, spec, link.report);
  const { session } = conversation;
  const { settingsManager, resourceLoader } = session;
  settingsManager.setQuietStartup(true);

  const runtime = new pi.AgentSessionRuntime(
    wrapSessionForUi(session, link, (text, error) =>
      ui.showError(`Not sent: ${error.message}\n${text.slice(0, 2000)}`),
    ),
    { cwd: WORKSPACE, agentDir: pi.getAgentDir(), modelRuntime, settingsManager, resourceLoader, diagnostics: [] },
    () => Promise.reject(new Error(NOT_AVAILABLE)),
  );
  // pi exits as soon as `dispose` resolves, so flush the reports first.
  runtime.dispose = async () => void (await link.flushed());
  const ui = new pi.InteractiveMode(runtime);
  // These methods are private to pi. Using them is safe only because its version is pinned.
  const internals = ui as unknown as PrivateMethods;
  for (const name of SWITCHED_OFF) {
    if (!(name in ui)) throw new Error(`This pi has no ${name}. Run ${cliCommand("setup")}.`);
    internals[name] = async () => ui.showWarning(NOT_AVAILABLE);
  }
  const display = ui as unknown as { getUserMessageText(message: unknown): string };
  const wholeText = display.getUserMessageText.bind(ui);
  display.getUserMessageText = (message) => link.backgrounds.strip(wholeText(message));
  // pi would warn that fd and rg are missing, but only the sandbox needs them.
  internals.showManagedToolStatus = () => {};

  await ui.init();
  internals.showStatus(greeting(link.opening));
  link.listen({
    async send(message) {
      while (session.isCompacting && !session.isStreaming) await sleep(100);
      conversation.send(message);
    },
    notice: ({ text, waiting }) => (waiting ? ui.showWarning(text) : internals.showStatus(text)),
  });
  await Promise.race([ui.run(), link.closed]).finally(() => ui.stop());
}
