// Vertex and Bedrock's InvokeModel take a maker's request with small changes, and name the model in the URL.
import type { Body } from "../formats/api-format.ts";
import type { Model } from "../model.ts";

/** Where a call goes, the headers that are forwarded with it, and the changes to its body. */
export interface Addressed {
  url: string;
  headers: Record<string, string>;
  changes: Body;
}

function forVertex({ baseUrl, card }: Model, body: Body, { url, headers, changes }: Addressed): Addressed {
  if (card.wire === "google")
    return { url: `${baseUrl}/publishers/google${url.slice(baseUrl.length)}`, headers, changes };
  if (card.wire !== "anthropic-messages") return { url, headers, changes };
  const { "anthropic-version": _, ...rest } = headers;
  const name = encodeURIComponent(card.name).replace("%40", "@");
  return {
    url: `${baseUrl}/publishers/anthropic/models/${name}:${body.stream ? "streamRawPredict" : "rawPredict"}`,
    headers: rest,
    changes: { ...changes, model: undefined, anthropic_version: "vertex-2023-10-16" },
  };
}

function forInvokeModel({ baseUrl, card }: Model, body: Body, { headers, changes }: Addressed): Addressed {
  const { "anthropic-version": _, "anthropic-beta": betas, ...rest } = headers;
  const action = body.stream ? "invoke-with-response-stream" : "invoke";
  return {
    url: `${baseUrl.replace(/\/anthropic(\/v1)?$/, "")}/model/${encodeURIComponent(card.name)}/${action}`,
    headers: rest,
    changes: {
      ...changes,
      model: undefined,
      stream: undefined,
      anthropic_version: "bedrock-2023-05-31",
      anthropic_beta: betas?.split(",").map((beta) => beta.trim()),
    },
  };
}

/** Returns the call as the model's cloud takes it. */
export function inEnvelope(model: Model, body: Body, plain: Addressed): Addressed {
  if (!model.envelope) return plain;
  return (model.envelope === "vertex" ? forVertex : forInvokeModel)(model, body, plain);
}
