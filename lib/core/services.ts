// This is the one file in `core` that names types from the groups above it. It imports no code from them.

import type { Hosts } from "#engine/harness/hosts.ts";
import type { Model } from "#engine/models/model.ts";
import type { Session } from "#engine/runs/attempt/session.ts";
import type { RunHooks } from "#engine/runs/hooks.ts";
import type { RunDriver } from "#engine/runs/lifecycle.ts";
import type { Workflow } from "#engine/runs/workflow.ts";
import type { Forges } from "#machine/git/forge.ts";
import type { GroupSources } from "#platform/access/groups.ts";
import type { RepoUser } from "#platform/access/repo-rights.ts";
import type { Secrets } from "#platform/access/sessions.ts";
import type { Layer } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import type { RunKind } from "#platform/db/generated/client.ts";
import type { Database } from "#platform/db/open.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import type { RepoRights } from "./command.ts";
import type { Env } from "./env.ts";
import type { Feature } from "./feature.ts";

/** Everything that one running node is made of. `server/boot.ts` builds it. */
export interface Services extends Database {
  env: Env;
  /** `public` goes in links. `local` is where this node's harness hosts reach it. Previews are under `previews`. */
  urls: { public: string; local: string; previews: string };
  /** True for a CLI command that found no server. It runs only its own runs, and takes none from the queue. */
  alone: boolean;
  /** Read `current` at each use, because a reload replaces it. */
  config: { current: Config };
  secrets: Secrets;
  /** Why sandboxes cannot start on this machine, if they cannot. */
  sandboxProblem: string | undefined;

  hosts: Hosts;
  /** The open conversations of this node's runs, by token. */
  sessions: Map<string, Session>;
  /** The worker sets `problem` while this node cannot take runs. */
  health: { problem?: string };
  /** The demo sets `model` while it is playing. */
  demo: { model?: Model };

  // The server supplies these, so that a lower group can call a higher one without importing it.
  features: readonly Feature[];
  forges: Forges;
  hooks: RunHooks;
  drivers: Record<RunKind, RunDriver>;
  /** The agents that have no model of their own, by built-in name. */
  workflows: ReadonlyMap<string, Workflow>;
  /** `sources` can be a transaction, or a config that is not in force yet. */
  repoRightsOf(user: RepoUser, sources: GroupSources): Promise<RepoRights>;
  stopRunsOf(tx: Transaction, userId: string, by: string): Promise<void>;
}

export type { Layer };
