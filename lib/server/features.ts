import { access } from "#access/feature.ts";
import { chat } from "#chat/feature.ts";
import { config } from "#config/feature.ts";
import { demo } from "#demo/feature.ts";
import { gate } from "#gate/feature.ts";
import { harness } from "#harness/feature.ts";
import { models } from "#models/feature.ts";
import { runs, worker } from "#runs/feature.ts";
import { cli } from "#surfaces/cli/feature.ts";
import { http } from "#surfaces/http/feature.ts";
import { tools } from "#tools/feature.ts";
import { workspace } from "#workspace/feature.ts";

/** They start in this order, and stop in the reverse. */
export const FEATURES = [
  chat,
  config,
  access,
  harness,
  models,
  workspace,
  tools,
  gate,
  runs,
  http,
  cli,
  demo,
  worker,
] as const;
