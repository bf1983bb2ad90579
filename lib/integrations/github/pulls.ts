import type { Services } from "#core/services.ts";
import type { NewPull, NewReview, PostAuthor, Pull } from "#machine/git/forge.ts";
import { matchesFullName } from "./address.ts";
import { type GitHub, PAGE } from "./client.ts";
import { formatRunPost, postMarker, sanitizeMarkdown } from "./markdown.ts";

interface GitHubPull {
  number: number;
  html_url: string;
  state: string;
  head: { ref: string; sha: string; repo?: { full_name: string } | null };
  base: { ref: string; sha: string };
}

function toPull({ at }: GitHub, { number, html_url, state, head, base }: GitHubPull): Pull {
  return {
    number,
    url: html_url,
    isOpen: state === "open",
    isFromFork: !matchesFullName(at, head.repo?.full_name ?? ""),
    head: { branch: head.ref, commit: head.sha },
    base: { branch: base.ref, commit: base.sha },
  };
}

export async function getPull(github: GitHub, number: number): Promise<Pull> {
  return toPull(github, (await github.rest.pulls.get({ ...github.at, pull_number: number })).data);
}

export async function findPull(github: GitHub, branch: string): Promise<Pull | undefined> {
  const { rest, at } = github;
  const { data } = await rest.pulls.list({ ...at, state: "open", head: `${at.owner}:${branch}` });
  return data.map((pull) => toPull(github, pull)).find(({ head }) => head.branch === branch);
}

export async function createPull(
  services: Pick<Services, "urls">,
  github: GitHub,
  author: PostAuthor,
  { branch, base, title, body, draft }: NewPull,
): Promise<Pull> {
  const post = formatRunPost(services, author, sanitizeMarkdown(body));
  const { data } = await github.rest.pulls.create({ ...github.at, head: branch, base, title, body: post, draft });
  return toPull(github, data);
}

export async function findReview(
  { rest, paginate, at }: GitHub,
  number: number,
  key: string,
): Promise<string | undefined> {
  const reviews = await paginate(rest.pulls.listReviews, { ...at, pull_number: number, ...PAGE });
  return reviews.find(({ body }) => body?.startsWith(postMarker(key)))?.html_url;
}

export async function postReview(
  services: Pick<Services, "urls">,
  { rest, at }: GitHub,
  author: PostAuthor,
  number: number,
  { key, commit, body, comments }: NewReview,
): Promise<string> {
  const { data } = await rest.pulls.createReview({
    ...at,
    pull_number: number,
    commit_id: commit,
    event: "COMMENT",
    body: formatRunPost(services, author, sanitizeMarkdown(body), key),
    comments: comments.map((comment) => ({
      ...comment,
      side: "RIGHT",
      body: `${postMarker(key)}\n${sanitizeMarkdown(comment.body)}`,
    })),
  });
  return data.html_url;
}
