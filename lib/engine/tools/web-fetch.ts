import { isIP } from "node:net";
import { z } from "zod";
import { sliceText } from "#core/cut.ts";
import { AppError, isAppError, messageOf } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import type { ToolResult } from "#core/tool.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { whyNobodyAnswers } from "#engine/runs/waiting/patience.ts";
import { fetchPage } from "#machine/egress/fetch-page.ts";
import { isLoopback, isPublic, targetOf } from "#machine/egress/hosts.ts";
import { checkEgress } from "#machine/egress/policy.ts";
import { withNote } from "./output.ts";
import { tool } from "./tool.ts";

/** A character can take three bytes, and a result must stay under OpenCode's own limit. */
const PAGE_CHARACTERS = 16_000;

const withoutFragment = (address: string): string | undefined => URL.parse(address)?.href.replace(/#.*/, "");

/** Returns the links in a text, both with and without trailing punctuation, which may belong to the sentence. */
export function extractLinks(text: string): string[] {
  return (text.replaceAll("](", "] (").match(/https?:\/\/[^\s<>"`|。，、）」]{1,2000}/gi) ?? []).flatMap((link) => {
    const variants = [
      link,
      ...[/[.,;:!?'”’*_]+$/, /[).,;:!?'”’*_\]]+$/, /\)[.,;:!?]*$/].map((after) => link.replace(after, "")),
    ];
    return variants.flatMap((variant) => withoutFragment(variant) ?? []);
  });
}

/**
 * Whether a person posted this link in the thread. A child run's request does not count, because a model wrote it and
 * could leak data through a link.
 */
async function wasPostedByUser({ db, run }: RunContext, url: string): Promise<boolean> {
  const where = { type: "message", run: { threadId: run.threadId, parentId: null, surface: { not: "run" } } };
  const messages = (await db.event.findMany({ where, select: { data: true } })).map(
    ({ data }) => data as { author?: string; text: string },
  );
  return messages.some(({ author, text }) => author && extractLinks(text).includes(withoutFragment(url) ?? ""));
}

const input = z.object({
  url: z.url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" }).max(2000),
  offset: z.int().nonnegative().default(0).describe("The character to start at, for a long page"),
});

/** A child run cannot ask a question, but its held calls do reach the requester. */
const isUnattended = async (context: RunContext): Promise<boolean> =>
  !context.run.parentId && (await whyNobodyAnswers(context)) !== undefined;

/** Returns the address's host if it is not allowed, but the requester could allow it. A private address needs an admin. */
async function findUnlistedHost(context: RunContext, url: string): Promise<string | undefined> {
  const { host } = targetOf(new URL(url));
  if (isLoopback(host) || (isIP(host) && !isPublic(host))) return undefined;
  const verdict = await checkEgress(context, { threadId: context.run.threadId }, new URL(url)).catch((error) => {
    // The host is allowed but has no address, which the fetch itself reports.
    if (isAppError(error)) return undefined;
    throw error;
  });
  if (!verdict || !("reason" in verdict) || verdict.rule !== "egress") return undefined;
  return (await wasPostedByUser(context, url)) || (await isUnattended(context)) ? undefined : verdict.host;
}

export const webFetch = tool({
  name: "web_fetch",
  description:
    "Read a web page or a text file by its address, as plain text. Unless a person gave that exact link or its host is allowed, the call waits for a person's approval.",
  needs: "none",
  input,
  async unlistedHost(context, given) {
    // This must read the input exactly as `run` does, or an odd input could reach a host unasked.
    const parsed = await Promise.try(() => parseInput(input, given)).catch(() => undefined);
    return parsed && findUnlistedHost(context, parsed.url);
  },
  async run(context, { url, offset }): Promise<ToolResult> {
    const { run, attempt, call, signal } = context;
    // The gate runs a call to an unlisted host only after a person has allowed it.
    const [anyPublic, approvedHost] = await Promise.all([
      wasPostedByUser(context, url),
      findUnlistedHost(context, url),
    ]);
    const reach = { threadId: run.threadId, anyPublic, approvedHost };
    const page = await fetchPage(context, reach, new URL(url), signal).catch((error) => {
      throw isAppError(error)
        ? error
        : new AppError("unavailable", `Cannot fetch ${url}: ${messageOf(error.cause ?? error)}`);
    });
    if ("reason" in page) {
      await attempt.record({ type: "tool_refused", ...call, tool: "web_fetch", ...page });
      return { output: page.reason, isError: true };
    }
    const { text, status, cut } = page;
    const end = offset + PAGE_CHARACTERS;
    const notes = [
      end < text.length ? `Characters ${offset} to ${end} of ${text.length}. Use offset ${end} to go on.` : undefined,
      end >= text.length && cut ? "The rest of the page is left out: it is too large." : undefined,
      status >= 400 ? `The site answered ${status}.` : undefined,
    ];
    return {
      output: notes.reduce<string>(withNote, sliceText(text, offset, end)) || "(empty)",
      isError: status >= 400,
    };
  },
});
