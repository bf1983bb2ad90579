import type { Command } from "#core/command.ts";

/** What a failed command returns, over HTTP and MCP and with `--json`. */
export const ERROR_SCHEMA: object = {
  type: "object",
  properties: {
    error: {
      type: "object",
      properties: { code: { type: "string" }, message: { type: "string" } },
      required: ["code", "message"],
    },
  },
  required: ["error"],
};

/** Returns a function that gives the JSON Schema of a command's result. `reference.test.ts` generates the schemas. */
export async function loadResultSchemas(): Promise<(definition: Command) => object> {
  const schemas: Record<string, object> = (await import("./results.schema.json", { with: { type: "json" } })).default;
  return ({ name }) => schemas[name] ?? { type: "object" };
}
