import { gate } from "#engine/gate/feature.ts";
import { harness } from "#engine/harness/feature.ts";
import { models } from "#engine/models/feature.ts";
import { runs, worker } from "#engine/runs/feature.ts";
import { backup } from "#features/backup/feature.ts";
import { budgets } from "#features/budgets/feature.ts";
import { chat } from "#features/chat/feature.ts";
import { compare } from "#features/compare/feature.ts";
import { connectors } from "#features/connectors/feature.ts";
import { deletion } from "#features/deletion/feature.ts";
import { demo } from "#features/demo/feature.ts";
import { files } from "#features/files/feature.ts";
import { forges } from "#features/forges/feature.ts";
import { forks } from "#features/forks/feature.ts";
import { inbox } from "#features/inbox/feature.ts";
import { memory } from "#features/memory/feature.ts";
import { doctor } from "#features/operations/doctor.ts";
import { operations } from "#features/operations/feature.ts";
import { plugins } from "#features/plugins/feature.ts";
import { previews } from "#features/previews/feature.ts";
import { schedules } from "#features/schedules/feature.ts";
import { threads } from "#features/threads/feature.ts";
import { traces } from "#features/traces/feature.ts";
import { triggers } from "#features/triggers/feature.ts";
import { warmUp } from "#features/warm-up/feature.ts";
import { github } from "#integrations/github/feature.ts";
import { slack } from "#integrations/slack/feature.ts";
import { egress } from "#machine/egress/feature.ts";
import { environment } from "#machine/environment/feature.ts";
import { git } from "#machine/git/feature.ts";
import { workspace } from "#machine/workspace/feature.ts";
import { access } from "#platform/access/feature.ts";
import { config } from "#platform/config/feature.ts";
import { acp } from "#surfaces/acp/feature.ts";
import { attach } from "#surfaces/attach/feature.ts";
import { cli } from "#surfaces/cli/feature.ts";
import { dashboard } from "#surfaces/dashboard/feature.ts";
import { http } from "#surfaces/http/feature.ts";
import { mcp } from "#surfaces/mcp/feature.ts";

/** Features start in this order, and stop in reverse order. */
export const FEATURES = [
  chat,
  config,
  access,
  harness,
  models,
  git,
  egress,
  workspace,
  environment,
  files,
  previews,
  plugins,
  connectors,
  traces,
  memory,
  gate,
  runs,
  budgets,
  threads,
  inbox,
  deletion,
  compare,
  forks,
  dashboard,
  doctor,
  backup,
  operations,
  http,
  cli,
  mcp,
  acp,
  attach,
  demo,
  worker,
  schedules,
  triggers,
  forges,
  github,
  slack,
  warmUp,
] as const;
