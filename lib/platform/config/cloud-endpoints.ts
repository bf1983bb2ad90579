// Where each cloud serves a model. Unlike other providers, a cloud has several addresses and API formats.
import type { ApiFormatName } from "./blocks/providers.ts";

type Variables = Readonly<Record<string, string | undefined>>;

export interface Endpoint {
  wire: ApiFormatName;
  /** Undefined if the variable that gives the address is not set. */
  baseUrl: string | undefined;
  /** Set where the cloud wraps the API format in a request of its own. */
  envelope?: "bedrock-invoke" | "vertex";
  /** What an AWS signature for this address must name. */
  signedFor?: AwsScope;
}

export interface AwsScope {
  region: string;
  service: "bedrock" | "bedrock-mantle";
}

/** `name` is what the provider is sent. `like` is the catalog's name for the same model, which may say more. */
export type FindEndpoint = (model: { name: string; like: string }, variables: Variables) => Endpoint;

/** Keeps a value from changing the host or the path that it is put into. */
const label = (value: string): string => encodeURIComponent(value.trim()).replaceAll(".", "");

export function awsRegion({ AWS_REGION, AWS_DEFAULT_REGION }: Variables): string {
  return label(AWS_REGION?.trim() || AWS_DEFAULT_REGION?.trim() || "us-east-1");
}

const CROSS_REGION_PROFILE = /^(global|us-gov|apac|[a-z]{2})\.[a-z-]+\./;
/** Bedrock serves these through the Responses API under /openai/v1. Its other models take chat completions. */
const RESPONSES_MODEL = /(^|[./])(gpt-(?!oss)|grok-|gemma-4)/;

export const bedrockEndpoint: FindEndpoint = ({ name, like }, variables) => {
  const arnRegion = /^arn:[\w-]+:bedrock:([a-z\d-]+):/.exec(name)?.[1];
  const region = arnRegion ?? awsRegion(variables);
  const at = (address: string, path: string, service: AwsScope["service"]): Omit<Endpoint, "wire"> => ({
    baseUrl: address.trim().replace(/\/+$/, "") + path,
    signedFor: { region, service },
  });
  const runtime = variables.AWS_ENDPOINT_URL_BEDROCK_RUNTIME || `https://bedrock-runtime.${region}.amazonaws.com`;
  const mantle = variables.AWS_ENDPOINT_URL_BEDROCK_MANTLE || `https://bedrock-mantle.${region}.api.aws`;

  // An application profile's ARN does not say which model it stands for. Without `like`, it is taken to be Claude.
  const isOpaque = arnRegion && name === like && !/\/.*\./.test(name);
  if (isOpaque || /claude|anthropic\./.test(like)) {
    // AWS documents ARNs only for InvokeModel.
    const envelope = arnRegion ? "bedrock-invoke" : undefined;
    return { wire: "anthropic-messages", envelope, ...at(runtime, "/anthropic", "bedrock") };
  }
  const wire = RESPONSES_MODEL.test(like) ? "openai-responses" : "openai-chat";
  // Only bedrock-runtime knows inference profiles.
  if (arnRegion || CROSS_REGION_PROFILE.test(name)) return { wire, ...at(runtime, "/openai/v1", "bedrock") };
  return { wire, ...at(mantle, wire === "openai-responses" ? "/openai/v1" : "/v1", "bedrock-mantle") };
};

function vertexHost(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  const isMultiRegion = location === "us" || location === "eu";
  return isMultiRegion ? `aiplatform.${location}.rep.googleapis.com` : `${location}-aiplatform.googleapis.com`;
}

export const vertexEndpoint: FindEndpoint = ({ like }, { GOOGLE_CLOUD_PROJECT, GOOGLE_CLOUD_LOCATION }) => {
  const location = label(GOOGLE_CLOUD_LOCATION?.trim() || "global");
  const project = encodeURIComponent(GOOGLE_CLOUD_PROJECT?.trim() ?? "");
  return {
    wire: like.includes("claude") ? "anthropic-messages" : "google",
    envelope: "vertex",
    baseUrl: project ? `https://${vertexHost(location)}/v1/projects/${project}/locations/${location}` : undefined,
  };
};

export const azureEndpoint: FindEndpoint = ({ like }, { AZURE_OPENAI_ENDPOINT = "" }) => {
  // The portal shows both the resource's address and a deployment's whole URL, and people paste either.
  const url = URL.parse(AZURE_OPENAI_ENDPOINT.trim());
  const prefix = url?.pathname.replace(/\/(openai|api\/projects)(\/.*)?$|\/+$/, "");
  return {
    wire: /deepseek|gpt-oss|llama|mistral|kimi/i.test(like) ? "openai-chat" : "openai-responses",
    baseUrl: url && /^https?:$/.test(url.protocol) ? `${url.origin}${prefix}/openai/v1` : undefined,
  };
};
