import { ClientSecretCredential, DefaultAzureCredential, getBearerTokenProvider } from "@azure/identity";
import type { Config } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import type { Authorize } from "./identity.ts";

export function authorizer({ variables }: Config): Authorize {
  // The default chain reads only the environment, so what may be in .env.local is passed to it.
  const { AZURE_TENANT_ID: tenantId, AZURE_CLIENT_ID: clientId, AZURE_CLIENT_SECRET: secret } = variables;
  const credential =
    tenantId && clientId && secret
      ? new ClientSecretCredential(tenantId, clientId, secret)
      : new DefaultAzureCredential({ tenantId, managedIdentityClientId: clientId });
  const getToken = getBearerTokenProvider(credential, "https://ai.azure.com/.default");
  return async () => {
    const token = await getToken();
    addSecret(token);
    return { authorization: `Bearer ${token}` };
  };
}
