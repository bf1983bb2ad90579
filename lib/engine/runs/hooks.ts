// What features may add to a run. `server/run-hooks.ts` lists who implements each hook.
// A hook only adds: masking, rules and limits are set up by `boot` and `prepareAttempt`, whatever is listed there.
import type { Services } from "#core/services.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import type { Tool } from "#engine/tools/tool.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import type { CheckoutStart, Workspace } from "#machine/workspace/workspace.ts";
import type { Layer } from "#platform/config/layers.ts";
import type { Approval, Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import type { Attempt, RunFacts } from "./attempt/attempt.ts";
import type { Limits } from "./attempt/limits.ts";
import type { RunOptions } from "./request.ts";

/** What a hook gets before the workspace opens. */
export interface AttemptContext extends Services {
  run: RunFacts;
  attempt: Attempt;
}

/** What hooks and tools get once the attempt is prepared. */
export interface RunContext extends AttemptContext {
  /** Undefined for an agent that works without a repo. */
  workspace: Workspace | undefined;
  /** The settings of the requester, the channel and the deployment, strongest first. */
  layers: readonly Layer[];
  limits: Limits;
}

type MaybePromise<Value> = Value | Promise<Value>;

/** In the order in which a run meets them. */
export interface RunHooks {
  /** Runs in the transaction that stores a new request's run. */
  created: ((services: Services, tx: Transaction, run: Run, options: RunOptions) => Promise<void>)[];
  /** May change where a new checkout starts. Each gets what the one before it returned. */
  checkoutStart: ((context: AttemptContext, mirror: ThreadMirror, start: CheckoutStart) => Promise<CheckoutStart>)[];
  /** Returns host folders for the sandbox to read, keyed by where they appear under /opt. */
  mounts: ((context: AttemptContext) => Promise<Record<string, string>>)[];
  tools: ((context: RunContext) => MaybePromise<readonly Tool[]>)[];
  /** May start work on the side, once an attempt is prepared. The run does not wait for it. */
  prepared: ((context: RunContext) => void)[];
  /** Returns text for the system prompt. It must not change between turns, or providers' prompt caches miss. */
  instructions: ((context: RunContext) => Promise<string | undefined>)[];
  /** Returns text to put before the request. It is for what differs from run to run. */
  preface: ((context: RunContext, request: string) => Promise<string | undefined>)[];
  /** Runs in the transaction that stores a question, a plan or a held call. */
  waiting: ((services: Services, tx: Transaction, approval: Approval) => Promise<void>)[];
  /** Returns what the model has left undone. The model is told once, and after that the run fails with this text. */
  unfinished: ((context: RunContext) => Promise<string | undefined>)[];
  /** Runs when the model is done, with the workspace still open. A late follow-up or a restart can repeat it. */
  beforeSuccess: ((context: RunContext, gate: RunGate) => Promise<void>)[];
  /** Runs in the transaction that ends a run, so what it stores happens exactly once. */
  ended: ((services: Services, tx: Transaction, run: Run) => Promise<void>)[];
  /** Runs in the same transaction, when follow-ups that came too late start the thread's next run. */
  continued: ((services: Services, tx: Transaction, from: Run, to: Run) => Promise<void>)[];
}
