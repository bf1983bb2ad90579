import { posix } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { toStorableText } from "#core/input.ts";
import { log } from "#core/log.ts";
import { commandFiles } from "#engine/gate/decide.ts";
import { inWorkspace, type ToolCall } from "#engine/gate/policy.ts";
import { touchedPaths } from "#engine/gate/rules/subjects.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import { findGuides, type Guide, guideText, isReadable } from "#machine/workspace/guides.ts";
import { mask } from "#platform/record/mask.ts";
import type { RunContext } from "../hooks.ts";

const MAX_FOLDERS_PER_CALL = 100;

/** Returns the repo's folders above the files that a call reads or changes, outermost first, without the top one. */
function foldersOf(call: ToolCall): string[] {
  const paths = ["read", "edit", "write"].includes(call.tool) ? touchedPaths(call) : commandFiles(call);
  const folders = paths
    .filter((path) => inWorkspace(path) && !/\p{Cc}/u.test(path))
    .flatMap((path) => {
      const parts = posix.relative(WORKSPACE, path).split("/").slice(0, -1);
      return parts.map((_, index) => parts.slice(0, index + 1).join("/"));
    });
  // `.claude/CLAUDE.md` belongs to the folder above.
  return [...new Set(folders)].filter((folder) => posix.basename(folder) !== ".claude");
}

/** Gives one conversation each folder's guide, the first time that it touches a file under that folder. */
export class NestedGuides {
  private readonly context: RunContext;
  private readonly gate: RunGate;
  private readonly foldersWithoutGuide = new Set<string>();
  private readonly given = new Set<string>();

  constructor(context: RunContext, gate: RunGate) {
    this.context = context;
    this.gate = gate;
  }

  /** Looks for the guides that a call comes under. Start it beside the call, so that the step does not wait for it. */
  async find(call: ToolCall): Promise<Guide[]> {
    const mirror = this.context.workspace?.mirror;
    if (!mirror) return [];
    const folders = foldersOf(call)
      .filter((folder) => !this.foldersWithoutGuide.has(folder))
      .slice(0, MAX_FOLDERS_PER_CALL);
    if (folders.length === 0) return [];
    // A failure here must not lose the result of a call that has run. The next call looks again.
    const guides = await findGuides(mirror, folders).catch((error) =>
      log.warn({ err: error }, "could not read a repo's guides"),
    );
    if (!guides) return [];
    const guided = guides.map(({ path }) => posix.dirname(path).replace(/\/\.claude$/, ""));
    for (const folder of folders) if (!guided.includes(folder)) this.foldersWithoutGuide.add(folder);
    return guides;
  }

  /** Returns the text to add to a call's result: those of its guides that the conversation has not been given. */
  async take(guides: readonly Guide[]): Promise<string> {
    let added = "";
    for (const guide of guides) {
      if (this.given.has(guide.path)) continue;
      this.given.add(guide.path);
      added += await this.give(guide).catch((error) => {
        // The call has run, so its result must not be lost. The next call under this folder tries again.
        this.given.delete(guide.path);
        log.warn({ err: error }, "could not read a repo's guides");
        return "";
      });
    }
    return mask(toStorableText(added));
  }

  private async give(guide: Guide): Promise<string> {
    const { workspace, attempt } = this.context;
    const mayRead = (path: string): boolean => this.gate.mayRead(`./${path}`);
    if (!workspace || !(await isReadable(workspace.mirror, guide.path, mayRead))) return "";
    const text = await guideText(workspace.mirror, guide, mayRead, this.given);
    attempt.record({ type: "note", text: `The model was given ${guide.path}.` });
    return `\n\n<guide>\nThis is not part of the result above. Follow it for the files under its folder.\n${text}\n</guide>`;
  }
}
