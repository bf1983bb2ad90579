import { z } from "zod";
import { EFFORTS, type HarnessName, type HarnessScope, MODES } from "#core/constants.ts";
import { IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_IMAGE_SIZE, MAX_IMAGES } from "#core/images.ts";
import type { Origin } from "#core/origin.ts";
import { channelName } from "#platform/access/channels.ts";
import { modelId } from "#platform/config/blocks/fields.ts";
import type { Audience } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import type { KeptChoices, NamedChoices } from "./kept-choices.ts";

const MAX_REQUEST_CHARACTERS = 400_000;

export const MAX_OTHER_REPOS = 8;

export const baseBranch: z.ZodString = z.string().trim().min(1).max(250);

export const runId: z.ZodString = z.string().trim().min(1).max(100).describe("The run's id");

/** The characters are restricted because the id becomes part of a file path. */
const threadId: z.ZodString = z
  .string()
  .trim()
  .regex(/^(?!run_)[A-Za-z0-9][\w-]{0,99}$/, "use letters, digits, - and _, and give a thread's id, not a run's");

const image = z.strictObject({
  name: z.string().max(200),
  mime: z.enum(IMAGE_TYPES),
  data: z.base64().max((MAX_IMAGE_BYTES * 4) / 3, `an image may be up to ${MAX_IMAGE_SIZE}`),
});

export const requestSchema = z.strictObject({
  text: z.string().trim().min(1, "say what you want").max(MAX_REQUEST_CHARACTERS, "use at most 400,000 characters"),
  agent: z.string().trim().max(100).optional(),
  repo: z.string().trim().max(4096).optional(),
  base: baseBranch.optional().describe("The branch that the thread starts from and proposes to"),
  with: z
    .array(z.string().trim().min(1).max(4096))
    .max(MAX_OTHER_REPOS, `name at most ${MAX_OTHER_REPOS} more repos`)
    .optional()
    .describe("More repos to work in, each as a name or as name@base"),
  uncommitted: z.boolean().optional().describe("Take along the uncommitted work of a repo that is given by its path"),
  channel: channelName.optional(),
  thread: threadId.optional().describe("Continue this thread, or start one with this id"),
  model: modelId.optional(),
  effort: z.enum(EFFORTS).optional(),
  mode: z.enum(MODES).optional(),
  attachments: z.array(image).max(MAX_IMAGES).optional().describe("Images: a file each in the CLI, else in base64"),
  idempotencyKey: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Sending the same key again returns the same run, and starts nothing"),
});

export type RunRequest = z.output<typeof requestSchema>;

/** What the product's own code may add to a request. */
export interface RunOptions {
  /** Background for the model, such as a Slack thread's earlier messages. Pages do not show it as the request. */
  context?: string;
  /** Replaces `context` if the message joins a live run. */
  followUpContext?: string;
  /** The outside place that asks. Unless the request names a thread, it goes to the thread of that place. */
  origin?: Origin;
  /** The forge lets the requester write on the thread's pull request, so they need not be able to see the thread. */
  isInvited?: boolean;
  /** The thread works on this branch of a pull request, in place of a new one. */
  existingBranch?: { branch: string; base: string; defaultBranch: string; branchOwnerId?: string };
  /** Who reads the reply, if not just those who can see the thread. */
  audience?: Audience;
  /** Start a child of this run, in its thread. */
  parentId?: string;
  /** The repo of a child run, which need not be its thread's main one. */
  childRepo?: string;
  /** Share the turns of the runs with this key. By default a thread's runs do, and each child is alone. */
  history?: string;
  /** The commit that a disposable workspace checks out. */
  ref?: string;
  /** Use this harness whatever the settings say. */
  harness?: { value: HarnessName; scope: HarnessScope };
  /** Values copied from another run. They beat the settings, but the thread does not keep them. */
  copied?: NamedChoices;
  /** Use these in place of the choices that the thread has kept. */
  kept?: KeptChoices;
  /** The requester did not ask for this run themselves, so a looser mode that the thread keeps does not apply. */
  automatic?: boolean;
  /** The run's host is the terminal that has the ticket with this hash. The text is only a title, and the model waits for more. */
  ticket?: string;
  /** Post the run in its channel, if that is one of Slack's. */
  post?: boolean;
  demo?: boolean;
  /** Runs in the transaction that accepts the request. If it throws, nothing is accepted. */
  inTransaction?(tx: Transaction, runId: string, messageId: string): Promise<void>;
}
