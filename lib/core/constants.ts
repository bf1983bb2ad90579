// Constants and enums that the server and the pages share.

export const HARNESSES = ["pi", "opencode"] as const;
export type HarnessName = (typeof HARNESSES)[number];

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** From the strictest to the loosest. */
export const MODES = ["plan", "default", "accept-edits", "auto", "bypass"] as const;
export type Mode = (typeof MODES)[number];

export const SCOPES = ["user", "channel", "defaults"] as const;
export type Scope = (typeof SCOPES)[number];

/** What chose a run's harness: a scope's setting, or the request itself. */
export const HARNESS_SCOPES = ["request", ...SCOPES] as const;
export type HarnessScope = (typeof HARNESS_SCOPES)[number];

export const IDENTITIES = ["none", "read", "write"] as const;
export type Identity = (typeof IDENTITIES)[number];

/** A copy of the agent's definition from when the run was requested, so that config changes do not affect the run. */
export type Preset = {
  /** The built-in agent that it is or extends. */
  base: string;
  identity: Identity;
  instructions: string;
  /** Models to try, in order, when the run's own model is failing. */
  fallbacks?: string[];
};

export const GRANTS = [
  "config:write",
  "runs:write",
  "repos:write",
  "memory:write",
  "users:write",
  "gate:bypass",
  "metrics:read",
] as const;
export type Grant = (typeof GRANTS)[number];

export const LIVE_STATUSES = ["queued", "running", "waiting"] as const;
export const STATUSES = [...LIVE_STATUSES, "succeeded", "failed", "stopped"] as const;
export type Status = (typeof STATUSES)[number];
export type EndStatus = Exclude<Status, (typeof LIVE_STATUSES)[number]>;

export function isLive(status: Status): boolean {
  return LIVE_STATUSES.some((live) => live === status);
}

/** Where the checkout is, as the model and the sandbox see it. */
export const WORKSPACE = "/workspace";
/** The folder that holds the checkouts of a thread's other repos. */
export const OTHER_REPOS = "/repos";

/** The scripted model of the first start's demo. */
export const DEMO_MODEL = "demo/scripted";
