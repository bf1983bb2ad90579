import type { Gitlab } from "@gitbeaker/core";
import type { RequestOptions, ResponseBodyTypes } from "@gitbeaker/requester-utils";
import { readTail, type TokenAccess } from "#features/forges/adapter.ts";
import { forgeFetch } from "#features/forges/requests.ts";

export type GitLabApi = Gitlab<false>;

/** GitLab's API for one project. It throws `AppError`s. */
export interface GitLab {
  api: GitLabApi;
  /** The project's full path, which the API takes in place of its id. */
  project: string;
  /** The address of the project's page. */
  web: string;
}

export const PAGE = { perPage: 100 };

/** The client is given our transport, because its own repeats a write after a 502. */
export async function gitlabApi(access: TokenAccess, signal?: AbortSignal): Promise<GitLabApi> {
  const [{ Gitlab }, { createRequesterFn }] = await Promise.all([
    import("@gitbeaker/core"),
    import("@gitbeaker/requester-utils"),
  ]);
  const send = forgeFetch(access, signal);
  async function request(
    endpoint: string,
    { prefixUrl, searchParams, method, headers, body }: Partial<RequestOptions> = {},
  ) {
    const url = `${prefixUrl?.replace(/\/$/, "")}/${endpoint}${searchParams ? `?${searchParams}` : ""}`;
    const response = await send(url, { method, body, headers });
    const isJson = response.headers.get("content-type")?.includes("json");
    const content: ResponseBodyTypes = isJson
      ? await response.json()
      : response.body && (await readTail(response.body));
    return { body: content, headers: Object.fromEntries(response.headers), status: response.status };
  }
  // An OAuth token is sent as `Authorization`, which takes any kind of token and is dropped on a redirect to another host.
  return new Gitlab({
    host: access.url,
    oauthToken: access.token,
    requesterFn: createRequesterFn(async (_service, options) => options, request),
  });
}
