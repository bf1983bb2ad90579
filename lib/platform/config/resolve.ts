import type { Effort, HarnessName, Mode, Scope } from "#core/constants.ts";
import type { Layer } from "./layers.ts";

export interface Resolved<Value> {
  value: Value;
  scope: Scope;
  source: "command" | "file" | "builtin";
}

/** Returns the value from the highest-priority layer that sets any of the keys. Within a layer, the first key wins. */
export function resolve<Value>(layers: readonly Layer[], ...keys: string[]): Resolved<Value> | undefined {
  for (const { owner, stored, file } of layers) {
    for (const key of keys) {
      if (Object.hasOwn(stored, key)) return { value: stored[key] as Value, scope: owner.scope, source: "command" };
      if (Object.hasOwn(file, key)) return { value: file[key] as Value, scope: owner.scope, source: "file" };
    }
  }
  return undefined;
}

export interface AgentSettings {
  harness: Resolved<HarnessName>;
  model: Resolved<string> | undefined;
  effort: Resolved<Effort> | undefined;
  mode: Resolved<Mode>;
}

const builtin = <Value>(value: Value): Resolved<Value> => ({ value, scope: "defaults", source: "builtin" });

export function resolveForAgent(layers: readonly Layer[], agent: string): AgentSettings {
  return {
    harness: resolve(layers, `harness.${agent}`) ?? builtin("pi"),
    model: resolve(layers, `models.${agent}`, "model"),
    effort: resolve(layers, `efforts.${agent}`, "effort"),
    mode: resolve(layers, `modes.${agent}`, "mode") ?? builtin("default"),
  };
}

/** Resolves every key under a prefix, and returns the values keyed without the prefix. */
export function resolveUnder(layers: readonly Layer[], prefix: string): Record<string, unknown> {
  const keys = layers
    .flatMap(({ file, stored }) => Object.keys({ ...file, ...stored }))
    .filter((key) => key.startsWith(`${prefix}.`));
  return Object.fromEntries(keys.toSorted().map((key) => [key.slice(prefix.length + 1), resolve(layers, key)?.value]));
}
