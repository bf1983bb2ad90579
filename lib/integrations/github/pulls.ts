import type { EventData } from "#core/events.ts";
import type { GitHub } from "./client.ts";

export interface Pull {
  number: number;
  html_url: string;
  state: string;
  head: { ref: string; sha: string; repo?: { full_name: string } | null };
  base: { ref: string; sha: string };
}

export const toLink = ({ number, html_url }: Pull): EventData["pull_request"] => ({ number, url: html_url });

export async function getPull({ rest, at }: GitHub, number: number): Promise<Pull> {
  return (await rest.pulls.get({ ...at, pull_number: number })).data;
}

/** Finds the open pull request for a branch of this repo, ignoring forks. */
export async function findPull({ rest, at }: GitHub, branch: string): Promise<Pull | undefined> {
  const { data } = await rest.pulls.list({ ...at, state: "open", head: `${at.owner}:${branch}` });
  return data.find(({ head }) => head.ref === branch);
}
