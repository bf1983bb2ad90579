// Parts that more than one adapter is built from.
import { AppError, type ErrorCode, isAppError } from "#core/errors.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Issue, IssueChange } from "#machine/git/forge-data.ts";
import type { Repo } from "#machine/git/repos.ts";
import type { ForgeConfig } from "#platform/config/blocks/forges.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { fullNameOn, pathUnder } from "./address.ts";
import type { Caller } from "./requests.ts";

const LOG_TAIL_CHARACTERS = 600_000;

/** Creates the forge for one entry of `forges`. */
export type ForgeAdapter = (config: Config, name: string, settings: ForgeConfig) => Forge;

/** What a client needs to call a forge with a token. */
export interface TokenAccess extends Caller {
  url: string;
  token: string;
}

type TokenForge = Pick<Forge, "name" | "title" | "settings" | "provider" | "fullNameOf" | "credentialOf" | "gitToken">;

/** Returns the parts of a forge that are the same for any that is called with a plain token. */
export function tokenForge(
  config: Config,
  name: string,
  settings: ForgeConfig,
  title: string,
): TokenForge & { access(repo?: Repo): TokenAccess; requireFullName(repo: Repo): string } {
  const { url, kind, tokenEnv = "" } = settings;
  const credentialOf = (repo?: Repo): string => repo?.tokenEnv ?? tokenEnv;
  return {
    name,
    title,
    settings,
    provider: `${kind}:${url}`,
    fullNameOf: (repo) => fullNameOn(settings, repo),
    credentialOf,
    gitToken: async (repo) => (pathUnder(url, repo.url) === undefined ? undefined : requireSecret(config, tokenEnv)),
    access(repo) {
      const credential = credentialOf(repo);
      return { title, url, credential, quota: `${url} ${credential}`, token: requireSecret(config, credential) };
    },
    requireFullName(repo) {
      const fullName = fullNameOn(settings, repo);
      if (!fullName) throw new AppError("invalid", `The repo ${repo.name} is not on ${title}.`);
      return fullName;
    },
  };
}

/** Resolves to undefined if the request fails with one of these codes. */
export function unless<Result>(codes: ErrorCode[], request: Promise<Result>): Promise<Result | undefined> {
  return request.catch((error) =>
    isAppError(error) && codes.includes(error.code) ? undefined : Promise.reject(error),
  );
}

export const dateOf = (time: string | null | undefined): Date | undefined => (time ? new Date(time) : undefined);

/** Forges give times in whole seconds, and may set the two a moment apart. */
export const wasEdited = (created: string, updated: string): boolean =>
  Date.parse(updated) - Date.parse(created) > 2000;

/** No forge says that a change came from a template, so any that the author made within `slackMs` of opening may have. */
export function toIssueChange(issue: Issue, slackMs: number, change: Omit<IssueChange, "cameWithIssue">): IssueChange {
  const age = change.createdAt.getTime() - issue.createdAt.getTime();
  return { ...change, cameWithIssue: change.by.id === issue.author.id && age <= slackMs };
}

/** Reads a log of any length, and keeps only its end. */
export async function readTail(log: ReadableStream): Promise<string> {
  let tail = "";
  for await (const text of log.pipeThrough(new TextDecoderStream())) tail = (tail + text).slice(-LOG_TAIL_CHARACTERS);
  return tail;
}
