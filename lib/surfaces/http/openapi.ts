import { type Command, publicCommands } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { inputJsonSchema } from "#features/chat/arguments.ts";
import { summaryOf } from "#features/chat/help.ts";
import { toolName } from "#features/chat/reference.ts";
import { ERROR_SCHEMA, loadResultSchemas } from "../result-schema.ts";
import { packageVersion } from "./version.ts";

const json = (schema: object): object => ({ content: { "application/json": { schema } } });

const ERROR_RESPONSE = {
  description:
    "400 bad input or set-up, 401 no identity, 403 too few grants, 404 not found, 409 conflict, 413 too large, 429 too fast",
  ...json(ERROR_SCHEMA),
};

function operationOf(definition: Command, result: object): object {
  const { $schema: _dialect, ...input } = inputJsonSchema(definition);
  return {
    operationId: toolName(definition),
    summary: summaryOf(definition),
    tags: definition.name.split(".", 1),
    requestBody: { required: (input.required ?? []).length > 0, ...json(input) },
    responses: {
      200: { description: "The command's result", ...json(result) },
      default: { $ref: "#/components/responses/Fault" },
    },
  };
}

export async function openApi(services: Services): Promise<object> {
  const resultOf = await loadResultSchemas();
  return {
    openapi: "3.1.0",
    info: { title: "Switchboard", version: packageVersion(services.env) },
    servers: [{ url: services.urls.public }],
    security: [{ token: [] }],
    paths: Object.fromEntries(
      publicCommands(services).map((one) => [`/api/${one.name}`, { post: operationOf(one, resultOf(one)) }]),
    ),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Fault: ERROR_RESPONSE },
    },
  };
}
