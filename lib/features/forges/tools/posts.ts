// Shows a model who wrote what in an issue or pull request.
import type { Services } from "#core/services.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Issue, Post } from "#machine/git/forge-data.ts";
import { ownAccount } from "../people.ts";

type Written = (Issue & Partial<Post>) | Post;

/** Every line of the text is quoted, so that none can pass for the heading of someone else's post. */
function formatPost({ author, body, createdAt, kind, line, verdict }: Written, standing: string): string {
  const onLine = line && `on ${line.path.replace(/\s/g, " ")}:${line.number ?? "(outdated)"}`;
  const where = onLine ?? (kind === "review" ? `review: ${verdict ?? "commented"}` : createdAt.toISOString());
  const text = (body.trim() || "(no text)").replace(/\r\n?/g, "\n").replace(/^/gm, "> ");
  return `--- ${author.login} (${standing}), ${where}\n${text}`;
}

export async function formatPosts(services: Services, forge: Forge, posts: Written[]): Promise<string> {
  const subject = { in: [...new Set(posts.map(({ author }) => author.id))] };
  const linked = await services.db.identity.findMany({
    where: { provider: forge.provider, subject, user: { disabledAt: null } },
  });
  // This only changes a label, so the posts are still shown if it fails.
  const own = await ownAccount(forge).catch(() => undefined);
  function standingOf({ author }: Written): string {
    if (linked.some(({ subject }) => subject === author.id)) return "on the team";
    return author.isBot || author.id === own?.id ? "a bot" : "not known to be on the team";
  }
  return posts.map((post) => formatPost(post, standingOf(post))).join("\n\n");
}
