import { posix } from "node:path";
import { relativePath } from "#core/call-line.ts";
import { WORKSPACE } from "#core/constants.ts";
import { note } from "#core/events.ts";
import { toStorableText } from "#core/input.ts";
import { log } from "#core/log.ts";
import { memoize } from "#core/memoize.ts";
import { isUnder } from "#core/paths.ts";
import { commandFiles } from "#engine/gate/decide.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import { touchedPaths } from "#engine/gate/rules/subjects.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import { findGuides, type Guide, guideText, hasNestedGuides, isReadable } from "#machine/workspace/guides.ts";
import type { RunCheckout } from "#machine/workspace/run-checkout.ts";
import { mask } from "#platform/record/mask.ts";
import type { RunContext } from "../hooks.ts";

const MAX_FOLDERS_PER_CALL = 100;

/** Returns the repo's folders above the files that a call reads or changes, outermost first, without the top one. */
function foldersOf(call: ToolCall, top: string): string[] {
  const paths = ["read", "edit", "write"].includes(call.tool) ? touchedPaths(call) : commandFiles(call);
  const folders = paths
    .filter((path) => isUnder(top, path) && !/\p{Cc}/u.test(path))
    .flatMap((path) => {
      const parts = posix.relative(top, path).split("/").slice(0, -1);
      return parts.map((_, index) => parts.slice(0, index + 1).join("/"));
    });
  // `.claude/CLAUDE.md` belongs to the folder above.
  return [...new Set(folders)].filter((folder) => posix.basename(folder) !== ".claude");
}

/** The guides of one checkout. */
class CheckoutGuides {
  private readonly checkout: RunCheckout;
  private readonly foldersWithoutGuide = new Set<string>();
  readonly given = new Set<string>();

  constructor(checkout: RunCheckout) {
    this.checkout = checkout;
  }

  async find(call: ToolCall): Promise<FoundGuide[]> {
    const { checkout, given } = this;
    const folders = foldersOf(call, checkout.path)
      .filter((folder) => !this.foldersWithoutGuide.has(folder))
      .slice(0, MAX_FOLDERS_PER_CALL);
    if (folders.length === 0) return [];
    // A failure here must not lose the result of a call that has run. The next call looks again.
    const guides = await hasNestedGuides(checkout.mirror)
      .then((mayHave) => (mayHave ? findGuides(checkout.mirror, folders) : []))
      .catch((error) => log.warn({ err: error }, "could not read a repo's guides"));
    if (!guides) return [];
    const guided = guides.map(({ path }) => posix.dirname(path).replace(/\/\.claude$/, ""));
    for (const folder of folders) if (!guided.includes(folder)) this.foldersWithoutGuide.add(folder);
    return guides.map((guide) => ({ ...guide, checkout, given }));
  }
}

interface FoundGuide extends Guide {
  checkout: RunCheckout;
  /** The paths in that checkout that the conversation has been given. */
  given: Set<string>;
}

/** Gives one conversation each folder's guide, the first time that it touches a file under that folder. */
export class NestedGuides {
  private readonly context: RunContext;
  private readonly gate: RunGate;
  private readonly guidesOf = memoize((checkout: RunCheckout) => new CheckoutGuides(checkout));

  constructor(context: RunContext, gate: RunGate) {
    this.context = context;
    this.gate = gate;
  }

  /** Looks for the guides that a call comes under. Start it beside the call, so that the step does not wait for it. */
  async find(call: ToolCall): Promise<FoundGuide[]> {
    const checkouts = this.context.workspace?.checkouts ?? [];
    return (await Promise.all(checkouts.map((checkout) => this.guidesOf(checkout).find(call)))).flat();
  }

  /** Returns the text to add to a call's result: those of its guides that the conversation has not been given. */
  async take(guides: readonly FoundGuide[]): Promise<string> {
    let added = "";
    for (const guide of guides) {
      const { given, path } = guide;
      if (given.has(path)) continue;
      given.add(path);
      added += await this.give(guide).catch((error) => {
        // The call has run, so its result must not be lost. The next call under this folder tries again.
        given.delete(path);
        log.warn({ err: error }, "could not read a repo's guides");
        return "";
      });
    }
    return mask(toStorableText(added));
  }

  private async give({ checkout, given, ...guide }: FoundGuide): Promise<string> {
    const { mirror, path: top } = checkout;
    const mayRead = (path: string): boolean => this.gate.mayRead(`${top}/${path}`);
    if (!(await isReadable(mirror, guide.path, mayRead))) return "";
    const text = (top === WORKSPACE ? "" : `For ${top}: `) + (await guideText(mirror, guide, mayRead, given));
    this.context.attempt.record(note(`The model was given ${relativePath(`${top}/${guide.path}`)}.`));
    return `\n\n<guide>\nThis is not part of the result above. Follow it for the files under its folder.\n${text}\n</guide>`;
  }
}
