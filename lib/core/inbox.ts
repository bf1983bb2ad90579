/** What each kind of inbox item is called, on pages, in the CLI and in Slack. */
export const INBOX_LABELS = {
  question: "Question",
  plan: "Plan to approve",
  call: "Approval needed",
  failed: "Run failed",
  handed: "Handed to you",
  pull: "Pull request ready",
} as const;

export type InboxKind = keyof typeof INBOX_LABELS;

/** Whether an item of this kind keeps a run waiting. It is then answered, where the others are dismissed. */
export const isWaiting = (kind: InboxKind): boolean => kind === "question" || kind === "plan" || kind === "call";
