// Stand-ins for Bedrock, Vertex, Azure OpenAI and a gateway, and for the services that give a machine its identity.
// Each checks what the real one checks, and then passes the call to the scripted model.
import { createHmac, hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { EventStreamCodec } from "@smithy/core/event-streams";
import { MODEL_KEY } from "./model.ts";

export const ROLE = { AccessKeyId: "ASIATEST", SecretAccessKey: "role-secret-7c1d9e", Token: "role-session-52af0b" };
export const GOOGLE_TOKEN = "ya29.test-3b8e1f";
export const ENTRA_TOKEN = "entra.test-9d04c7";
export const AZURE_KEY = "azure-key-61e5d2";
export const WORKSPACE_ID = "wrkspc_01test77";
const REGION = "eu-west-1";

function need(isMet, status, message) {
  if (!isMet) throw Object.assign(new Error(message), { status });
}

/** Computes the signature as AWS documents it, without the library that made it. */
function checkSignature({ url, headers, bytes }, service, region = REGION) {
  const form = /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, id, scope, signed, signature] = form.exec(headers.authorization) ?? [];
  need(
    id === ROLE.AccessKeyId && headers["x-amz-security-token"] === ROLE.Token,
    403,
    "The security token is invalid.",
  );
  need(
    scope.endsWith(`/${region}/${service}/aws4_request`),
    403,
    `Credential should be scoped to ${service} in ${region}.`,
  );
  const path = url.split("/").map(encodeURIComponent).join("/");
  const lines = signed.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = ["POST", path, "", lines.join(""), signed, hash("sha256", bytes)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash("sha256", canonical)].join("\n");
  const expected = [...scope.split("/"), text].reduce(
    (key, part) => createHmac("sha256", key).update(part).digest(),
    `AWS4${ROLE.SecretAccessKey}`,
  );
  need(signed.includes("host") && expected.toString("hex") === signature, 403, "The request signature does not match.");
}

const isProfile = (model) => /^(us|eu|global)\./.test(model);

function bedrockRuntime(request, path) {
  const { body } = request;
  const [, id] = /^\/model\/([^/]+)\/invoke-with-response-stream$/.exec(path) ?? [];
  if (!id) {
    checkSignature(request, "bedrock");
    need(
      /^\/(anthropic\/v1\/messages|openai\/v1\/(responses|chat\/completions))$/.test(path),
      404,
      "Unknown operation",
    );
    need(isProfile(body.model), 400, "The provided model identifier is invalid.");
    need(
      path.startsWith("/anthropic") === body.model.includes("anthropic."),
      400,
      "The model does not support this API.",
    );
    return { path: path.replace(/^\/\w+\/v1/, "") };
  }
  const model = decodeURIComponent(id);
  checkSignature(request, "bedrock", model.split(":")[3]);
  const { anthropic_version: version, anthropic_beta: betas, ...rest } = body;
  need(version === "bedrock-2023-05-31", 400, "anthropic_version: Field required");
  need(!("model" in body || "stream" in body), 400, "Extra inputs are not permitted");
  return { path: "/messages", body: { ...rest, model, stream: true }, betas: betas?.join(",") ?? "", framed: true };
}

function bedrockMantle(request, path) {
  const { model } = request.body;
  checkSignature(request, "bedrock-mantle");
  need(!isProfile(model) && !model.startsWith("arn:"), 404, `The model '${model}' does not exist`);
  const served = /^openai\.gpt-\d/.test(model) ? "/openai/v1/responses" : "/v1/chat/completions";
  need(path === served, 400, `The model '${model}' does not support the '${path}' API`);
  return { path: path.replace(/^.*\/v1/, "") };
}

function vertex({ headers, body }, path) {
  need(headers.authorization === `Bearer ${GOOGLE_TOKEN}`, 401, "Request had invalid authentication credentials.");
  const form = /^\/v1\/projects\/acme\/locations\/global\/publishers\/(\w+)\/models\/([^:]+):(.+)$/;
  const [, publisher, model, action] = form.exec(path) ?? [];
  if (publisher === "google" && model.startsWith("gemini")) return { path: `/models/${model}:${action}` };
  need(publisher === "anthropic" && action === "streamRawPredict", 404, "Publisher model was not found.");
  const { anthropic_version: version, ...rest } = body;
  need(version === "vertex-2023-10-16", 400, "anthropic_version: Field required");
  need(!("model" in body), 400, "model: Extra inputs are not permitted");
  return { path: "/messages", body: { ...rest, model } };
}

function azure({ headers }, path) {
  const isKnown = headers["api-key"] === AZURE_KEY || headers.authorization === `Bearer ${ENTRA_TOKEN}`;
  need(isKnown, 401, "Access denied due to invalid subscription key or wrong API endpoint.");
  need(path.startsWith("/openai/v1/"), 404, "Resource not found");
  return { path: path.slice("/openai/v1".length) };
}

/** Passes requests on unchanged, so the makers' own rules apply to them. */
function gateway({ headers, body }, path) {
  const workspace = headers["anthropic-workspace-id"];
  need(workspace === WORKSPACE_ID, 400, `anthropic-workspace-id: there is no workspace ${workspace}`);
  if (path.endsWith("/messages"))
    need(body.thinking?.type !== "enabled", 400, '"thinking.type.enabled" is not supported for this model.');
  else need(!("max_tokens" in body), 400, "Unsupported parameter: 'max_tokens' is not supported with this model.");
  return { path: path.slice("/v1".length) };
}

const SERVICES = { runtime: bedrockRuntime, mantle: bedrockMantle, vertex, azure, gateway };

function identity({ url, headers }) {
  const expiry = new Date(Date.now() + 3_600_000);
  if (url === "/role") return { ...ROLE, Expiration: expiry.toISOString() };
  if (url.startsWith("/entra")) {
    const resource = new URL(url, "http://stand-in").searchParams.get("resource");
    need(headers["x-identity-header"] === "proof" && resource === "https://ai.azure.com", 400, "Invalid request");
    return { access_token: ENTRA_TOKEN, expires_on: String(Math.floor(expiry / 1000)), resource, token_type: "Bearer" };
  }
  need(headers["metadata-flavor"] === "Google" && url.includes("/service-accounts/default/token"), 404, "Not found");
  return { access_token: GOOGLE_TOKEN, expires_in: 3600, token_type: "Bearer" };
}

const codec = new EventStreamCodec((bytes) => String(Buffer.from(bytes)), Buffer.from);

/** Returns server-sent events as the binary frames that InvokeModel streams. */
export function toFrames(events) {
  const frame = (headers, payload) =>
    codec.encode({
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, { type: "string", value }])),
      body: Buffer.from(JSON.stringify(payload)),
    });
  return Buffer.concat(
    [...events.matchAll(/^data: (.*)$/gm)].map(([, data]) =>
      JSON.parse(data).error
        ? frame({ ":message-type": "exception", ":exception-type": "throttlingException" }, JSON.parse(data).error)
        : frame({ ":message-type": "event", ":event-type": "chunk" }, { bytes: Buffer.from(data).toString("base64") }),
    ),
  );
}

async function serve(modelUrl, incoming, response) {
  const { url, headers } = incoming;
  const [, service, path] = /^\/(\w+)(.*)$/.exec(url);
  if (!SERVICES[service]) {
    const answer = JSON.stringify(identity(incoming));
    return response.writeHead(200, { "content-type": "application/json", "metadata-flavor": "Google" }).end(answer);
  }
  const bytes = await buffer(incoming);
  const body = JSON.parse(bytes);
  const inner = SERVICES[service]({ url, headers, bytes, body }, path);
  const betas = inner.betas ?? headers["anthropic-beta"];
  const answer = await fetch(modelUrl + inner.path, {
    method: "POST",
    body: JSON.stringify(inner.body ?? body),
    headers: {
      authorization: `Bearer ${MODEL_KEY}`,
      "x-api-key": MODEL_KEY,
      "x-goog-api-key": MODEL_KEY,
      "anthropic-version": "2023-06-01",
      ...(betas && { "anthropic-beta": betas }),
    },
  });
  const text = await answer.text();
  if (inner.framed && answer.ok)
    return response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" }).end(toFrames(text));
  response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(text);
}

/** `getModelUrl` is called for each request, so that the scripted model may start later. */
export async function startClouds(getModelUrl) {
  const server = createServer((request, response) =>
    serve(getModelUrl(), request, response).catch(({ status = 500, message }) =>
      response
        .writeHead(status, { "content-type": "application/json", "metadata-flavor": "Google" })
        .end(JSON.stringify({ error: { message } })),
    ),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const url = `http://${host}`;
  return {
    url,
    /** These keep every vendor's library on this server, and away from the clouds' metadata addresses. */
    env: {
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/role`,
      AWS_REGION: REGION,
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: `${url}/runtime`,
      AWS_ENDPOINT_URL_BEDROCK_MANTLE: `${url}/mantle`,
      METADATA_SERVER_DETECTION: "assume-present",
      GCE_METADATA_HOST: host,
      GOOGLE_CLOUD_PROJECT: "acme",
      AZURE_TOKEN_CREDENTIALS: "ManagedIdentityCredential",
      AZURE_POD_IDENTITY_AUTHORITY_HOST: url,
      IDENTITY_ENDPOINT: `${url}/entra`,
      IDENTITY_HEADER: "proof",
      AZURE_OPENAI_ENDPOINT: `${url}/azure/`,
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
