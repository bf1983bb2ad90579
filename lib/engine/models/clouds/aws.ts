import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import { type AwsScope, awsRegion } from "#platform/config/cloud-endpoints.ts";
import type { Config } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import type { Authorize } from "./identity.ts";

/** Returns the scope that one of AWS's own hosts demands, such as a VPC endpoint that is given as `baseUrl`. */
function scopeOfHost(host: string): AwsScope | undefined {
  const [, kind, region] = /(?:^|\.)bedrock-(runtime|mantle)(?:-fips)?\.([a-z]+-[a-z-]+-\d+)\./.exec(host) ?? [];
  return region ? { region, service: kind === "mantle" ? "bedrock-mantle" : "bedrock" } : undefined;
}

export function authorizer({ variables }: Config): Authorize {
  // The default chain reads only the environment, so what may be in .env.local is passed to it.
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_PROFILE: profile } = variables;
  const getCredentials =
    accessKeyId && secretAccessKey && !profile
      ? async () => ({ accessKeyId, secretAccessKey, sessionToken: variables.AWS_SESSION_TOKEN || undefined })
      : defaultProvider({ profile: profile || undefined, clientConfig: { region: awsRegion(variables) } });

  return async ({ url, headers, body }, { signedFor }) => {
    const { protocol, host, hostname, pathname: path, searchParams } = new URL(url);
    const credentials = await getCredentials();
    for (const secret of [credentials.secretAccessKey, credentials.sessionToken]) if (secret) addSecret(secret);
    const scope = scopeOfHost(hostname) ?? signedFor ?? { region: awsRegion(variables), service: "bedrock" };
    const query = Object.fromEntries(searchParams);
    const request = { method: "POST", protocol, hostname, path, query, headers: { ...headers, host }, body };
    return (await new SignatureV4({ ...scope, credentials, sha256: Sha256 }).sign(request)).headers;
  };
}
