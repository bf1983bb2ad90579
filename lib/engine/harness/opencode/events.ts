interface Failure {
  type?: string;
  message: string;
}

interface InStep {
  assistantMessageID: string;
}

interface Payloads {
  "session.inbox.delivered": { inboxID: string };
  "session.text.delta": InStep & { delta: string };
  "session.reasoning.delta": InStep & { delta: string };
  "session.text.ended": InStep & { text: string };
  "session.reasoning.ended": InStep & { text: string };
  "session.tool.input.started": InStep & { id: string; name: string };
  "session.tool.called": InStep & { id: string; input: unknown };
  "session.tool.progress": InStep & { id: string; metadata: { sessionID?: string } };
  "session.tool.success": InStep & { id: string; content: { text?: string }[] };
  "session.step.failed": InStep;
  "session.tool.failed": InStep & { id: string; error: Failure };
  "session.step.ended": InStep & { finish?: string };
  "session.retry.scheduled": { attempt: number; at: number; error: Failure };
  "session.compaction.ended": { text: string };
  "session.compaction.failed": { error: Failure };
  "session.execution.succeeded": object;
  "session.execution.interrupted": object;
  "session.execution.failed": { error: Failure };
  "permission.asked": { id: string; action: string };
}

export type OpenCodeEvent = {
  [Type in keyof Payloads]: { type: Type; data: Payloads[Type] & { sessionID?: string } };
}[keyof Payloads];

/** Event types that add nothing to the record. Any other unhandled type is recorded as a note. */
export const IGNORED_EVENTS: RegExp =
  /^(permission\.replied|session\.(created|deleted|idle|status|renamed|viewed|synthetic|(usage|execution|compaction|instructions|inbox|step|model|agent|metadata|message)\..*|.*\.(started|delta|progress)|tool\.input\.ended))$/;
