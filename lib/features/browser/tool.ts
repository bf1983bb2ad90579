import { createRequire } from "node:module";
import { dirname } from "node:path";
import { z } from "zod";
import { builtPath } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import { parseWebAddress } from "#core/web-address.ts";
import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import { readBytes } from "#engine/tools/files.ts";
import { refuseLinkToUnreadable } from "#engine/tools/readable.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { targetOf } from "#machine/egress/hosts.ts";
import { type SandboxRefusal, sandboxOf } from "#machine/workspace/workspace.ts";
import { prepareImage } from "#platform/record/prepare-image.ts";
import { ACTIONS, DRIVER, PLAYWRIGHT } from "./actions.ts";
import { closeBrowser, performAction } from "./session.ts";

/** A run's subagents share its browser. */
const inTurn = serialByKey();
const pixels = z.int().min(200).max(4000).optional();

/** Other schemes, such as `file:`, would show files past the `read` rules. */
function webAddress(text: string): URL {
  const url = parseWebAddress(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new AppError(
    "invalid",
    "Give an http or https address. To see a file, serve its folder, as with python3 -m http.server.",
  );
}

const browser = tool({
  name: "browser",
  description:
    "Use Chromium in the sandbox, as on an app at http://localhost:3000. Actions return the page as text, with a ref for each control.",
  needs: "read",
  ordered: true,
  input: z.object({
    action: z.enum(ACTIONS),
    url: z.string().trim().max(8000).optional().describe("For open"),
    ref: z.string().max(1000).optional().describe("Such as e12, or a CSS selector"),
    text: z.string().max(100_000).optional().describe("What to type, the option to select, or the key to press"),
    width: pixels,
    height: pixels,
    fullPage: z.boolean().optional(),
  }),
  async run(context, action) {
    const { run, attempt, workspace, signal } = context;
    const url = action.action === "open" && action.url ? webAddress(action.url) : undefined;
    const sandbox = await (workspace?.servedSandbox() ?? sandboxOf(context));
    attempt.onClose(() => closeBrowser(sandbox));

    // A page asks for many hosts that nobody needs to allow, and its console lists those.
    const refusals: SandboxRefusal[] = [];
    const unwatch = workspace?.watchRefusals(
      (refusal) => url && refusal.reason.startsWith(targetOf(url).host) && refusals.push(refusal),
    );
    const perform = () => performAction(sandbox, { ...action, url: url?.href }, signal);
    const { text, isError, screenshot } = await inTurn(run.id, perform).finally(unwatch);
    for (const refusal of refusals) context.onRefused(refusal);
    if (refusals[0]) return { output: refusals[0].reason, isError: true };
    if (!screenshot) return { output: text, isError };
    await refuseLinkToUnreadable(context, screenshot);
    const bytes = (await readBytes(sandbox, screenshot)) ?? Buffer.alloc(0);
    return { output: text, images: [await prepareImage(bytes, screenshot)] };
  },
});

export const browserTools = ({ workspace }: RunContext): Tool[] => (workspace ? [browser] : []);

/** Sandboxes borrow the server's Playwright, so only Chromium needs installing. */
export async function browserMounts({ env }: AttemptContext): Promise<Record<string, string>> {
  return {
    [PLAYWRIGHT]: dirname(createRequire(import.meta.url).resolve("playwright-core/package.json")),
    [DRIVER]: builtPath(env.root, "browser.cjs"),
  };
}
