// A pull request's body is a description, then sections that the server keeps up to date, then a link to the run.
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { formatRunPost, type PostAuthor, sanitizeMarkdown } from "#features/forges/markdown.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import { getRepo } from "#machine/git/repos.ts";

/** Together these stay under GitHub's limit of 65,536. */
const MAX_DESCRIPTION_CHARACTERS = 45_000;
const MAX_SECTION_CHARACTERS = 15_000;

export type SectionName = "closes" | "related" | "evidence";

const sectionPattern = (name: string): RegExp =>
  new RegExp(
    `^<!-- switchboard-section:(${name}) -->\\r?\\n(?:(?!<!-- switchboard-section:)[\\s\\S])*?<!-- /switchboard-section:\\1 -->`,
    "gm",
  );

/** Even inside code, a model must not be able to write what passes for one of the server's sections. */
const sanitize = (markdown: string, max: number): string =>
  sanitizeMarkdown(markdown, max).replaceAll("switchboard-section:", "switchboard\u200b-section:");

/** A reader does not see the comments around a section, so a model's copy of the evidence block would look real. */
const disownEvidence = (description: string): string =>
  description.replace(/\bevidence(?=\W{1,9}for\W{1,9}[0-9a-f]{7})/gi, "The agent's own, unverified account");

export function formatSection(name: SectionName, markdown: string): string {
  return `<!-- switchboard-section:${name} -->\n${sanitize(markdown, MAX_SECTION_CHARACTERS)}\n\n<!-- /switchboard-section:${name} -->`;
}

export function formatBody(
  services: Pick<Services, "urls">,
  author: PostAuthor,
  description: string,
  sections: string[],
): string {
  return formatRunPost(
    services,
    author,
    [sanitize(disownEvidence(description), MAX_DESCRIPTION_CHARACTERS), ...sections].join("\n\n"),
  );
}

/** Replaces one section of a body, or adds it, and leaves the rest as people have edited it. */
export function withSection(body: string, name: SectionName, markdown: string): string {
  const section = formatSection(name, markdown);
  if (sectionPattern(name).test(body)) return body.replace(sectionPattern(name), () => section);
  const footerAt = body.lastIndexOf("<sub>[Switchboard run]");
  const parts = footerAt === -1 ? [body, section] : [body.slice(0, footerAt), section, body.slice(footerAt)];
  return parts.map((part) => part.trim()).join("\n\n");
}

/** A forge replaces a body whole, so two sections that were written at once would lose one. */
const inTurn = serialByKey();

export async function setPullSection(
  services: Services,
  { repo, number }: { repo: string; number: number },
  name: SectionName,
  markdown: string,
): Promise<void> {
  const remote = await services.forges.connect(await getRepo(services, repo));
  await inTurn(`${repo} ${number}`, async () => {
    const pull = await remote.getPull(number);
    const body = withSection(pull.body, name, markdown);
    if (body !== pull.body) await remote.updatePull(pull, { body });
  });
}

/** Changes the title, and the description if one is given. The sections stay. */
export function updateDescription(
  services: Services,
  author: PostAuthor,
  remote: ForgeRepo,
  pull: Pull,
  { title, body }: { title: string; body: string },
): Promise<void> {
  const sections = pull.body.match(sectionPattern("\\w+")) ?? [];
  return remote.updatePull(pull, { title, body: body ? formatBody(services, author, body, sections) : undefined });
}
