import { mkdirSync } from "node:fs";
import { asFields } from "#core/fields.ts";
import { readLines } from "#core/json-lines.ts";
import { subagentMayUse } from "#engine/tools/kinds.ts";
import { PROVIDER } from "../../opencode/protocol.ts";
import { BUILT_IN_TOOLS, type DirectorySetup, TASK } from "../protocol.ts";
import type { Hooks } from "./context.ts";
import { createTruncationAwareFetch } from "./stream.ts";

const setups = new Map<string, PromiseWithResolvers<DirectorySetup>>();

/** Returns the pending setup for a directory. The setup and the first request for it may arrive in either order. */
function slotOf(directory: string): PromiseWithResolvers<DirectorySetup> {
  const slot = setups.get(directory) ?? Promise.withResolvers<DirectorySetup>();
  setups.set(directory, slot);
  return slot;
}

readLines<DirectorySetup>(process.stdin, (setup) => slotOf(setup.directory).resolve(setup));

export function waitForSetup(directory: string): Promise<DirectorySetup> {
  mkdirSync(directory, { recursive: true });
  return slotOf(directory).promise.finally(() => setups.delete(directory));
}

export function relayedTools({ workspace, tools }: DirectorySetup): string[] {
  return [...(workspace ? BUILT_IN_TOOLS : []), ...tools.map(({ name }) => name)];
}

/** OpenCode does not offer a tool that is denied. */
function subagentConfig(agent: string, setup: DirectorySetup): object {
  const withheld = relayedTools(setup).filter((name) => !subagentMayUse(agent, name));
  return { permission: Object.fromEntries(withheld.map((name) => [name, "deny"])) };
}

/** The hooks that give a directory its model and choose its tools. */
export function configHooks(setup: DirectorySetup): Pick<Hooks, "config" | "chat.params"> {
  const { provider, wire, workspace, maxOutput, maxTokensField } = setup;
  return {
    async config(config) {
      Object.assign(config, {
        provider: {
          [PROVIDER]: { ...provider, options: { ...provider.options, fetch: createTruncationAwareFetch(wire) } },
        },
        permission: {
          "*": "deny",
          // Relayed tools never ask for permission, so a request means that a built-in tool tried to run.
          ...Object.fromEntries(relayedTools(setup).map((name) => [name, "ask"])),
          invalid: "allow",
          // The run has its own limits on a model that repeats itself.
          doom_loop: "allow",
        },
        // The plugin has asked the gate by the time that this is checked.
        agent: {
          ...config.agent,
          build: { permission: workspace ? { [TASK]: "allow" } : {} },
          explore: subagentConfig("explore", setup),
          general: subagentConfig("general", setup),
        },
      });
    },
    async "chat.params"(_input, params) {
      // Anthropic's package adds the thinking budget to the output limit, so subtract it here.
      const budget = Number(asFields(params.options.thinking).budgetTokens ?? 0);
      const limit = Math.min(params.maxOutputTokens ?? maxOutput, maxOutput - budget);
      const isRenamed = maxTokensField !== undefined && maxTokensField !== "max_tokens";
      params.maxOutputTokens = isRenamed ? undefined : limit;
      if (isRenamed) params.options[maxTokensField] = limit;
    },
  };
}
