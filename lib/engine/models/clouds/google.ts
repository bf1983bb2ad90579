import { resolve } from "node:path";
import { GoogleAuth } from "google-auth-library";
import type { Config } from "#platform/config/load.ts";
import { addSecret } from "#platform/record/mask.ts";
import type { Authorize } from "./identity.ts";

export function authorizer({ variables, folder }: Config): Authorize {
  // The library reads only the environment, so what may be in .env.local is passed to it.
  const { GOOGLE_APPLICATION_CREDENTIALS: file, GOOGLE_CLOUD_PROJECT: projectId } = variables;
  const auth = new GoogleAuth({
    scopes: "https://www.googleapis.com/auth/cloud-platform",
    keyFilename: file ? resolve(folder, file) : undefined,
    projectId,
  });
  return async () => {
    const headers = Object.fromEntries(await auth.getRequestHeaders());
    addSecret(headers.authorization?.replace(/^Bearer /, "") ?? "");
    return headers;
  };
}
