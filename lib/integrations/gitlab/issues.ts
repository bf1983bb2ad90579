import type { DiscussionNoteSchema } from "@gitbeaker/core";
import { AppError } from "#core/errors.ts";
import { toIssueChange, wasEdited } from "#features/forges/adapter.ts";
import type { ForgeUser, Issue, IssueChange, Place, Post } from "#machine/git/forge-data.ts";
import { type GitLab, PAGE } from "./client.ts";

const CREATION_SLACK_MS = 5000;

type User = { id: number; username: string };

/** What GitLab's issues and merge requests have in common. */
export interface Issuable {
  iid: number;
  web_url: string;
  title: string;
  description: string | null;
  state: string;
  author: User;
  labels: (string | { name: string })[];
  assignees?: User[] | null;
  created_at: string;
  updated_at: string;
}

export const toUser = (user: User | null): ForgeUser => ({
  id: String(user?.id ?? -1),
  login: user?.username ?? "ghost",
});

export function toIssue(issue: Issuable, isPull: boolean): Issue {
  return {
    number: issue.iid,
    isPull,
    url: issue.web_url,
    title: issue.title,
    body: issue.description ?? "",
    // A merge request is locked for the moment that it takes to merge it.
    isOpen: issue.state === "opened" || issue.state === "locked",
    author: toUser(issue.author),
    labels: issue.labels.map((label) => (typeof label === "string" ? label : label.name)),
    assignees: issue.assignees?.map(({ username }) => username) ?? [],
    createdAt: new Date(issue.created_at),
    updatedAt: new Date(issue.updated_at),
  };
}

function isMergeRequest({ number, isPull }: Place): boolean {
  if (isPull !== undefined) return isPull;
  throw new AppError("invalid", `On GitLab, ${number} can be an issue or a merge request. Say which, with \`on\`.`);
}

/** Confidential issues are left out, because a run may repeat what it reads in a merge request that anyone can see. */
export async function listChanged({ api, project }: GitLab, since: Date): Promise<Issue[]> {
  const filter = { projectId: project, updatedAfter: since.toISOString(), ...PAGE };
  const issues = (await api.Issues.all(filter)).filter(({ confidential }) => !confidential);
  const requests = await api.MergeRequests.all(filter);
  return [...issues.map((issue) => toIssue(issue, false)), ...requests.map((request) => toIssue(request, true))];
}

export async function getIssue({ api, project }: GitLab, place: Place): Promise<Issue> {
  if (isMergeRequest(place)) return toIssue(await api.MergeRequests.show(project, place.number), true);
  const issue = await api.Issues.show(place.number, { projectId: project });
  if (issue.confidential)
    throw new AppError("forbidden", `Issue #${place.number} is confidential, so runs do not read it.`);
  return toIssue(issue, false);
}

export async function listIssueChanges({ api, project }: GitLab, issue: Issue): Promise<IssueChange[]> {
  function change(id: string, kind: IssueChange["kind"], value: string, user: User, time: string): IssueChange {
    return toIssueChange(issue, CREATION_SLACK_MS, { id, kind, value, by: toUser(user), createdAt: new Date(time) });
  }
  const labelled = (await api.IssueLabelEvents.all(project, issue.number, PAGE))
    .filter(({ action, label }) => action === "add" && label)
    .map(({ id, label, user, created_at }) => change(`label-${id}`, "labelled", label.name, user, created_at));
  // The API has no events for assignments. GitLab writes a note for each, in English whatever the user's language.
  const assigned = (await api.IssueNotes.all(project, issue.number, { sort: "asc", ...PAGE })).flatMap((note) => {
    const names = (note.system && /^assigned to (.*?)( and unassigned .*)?$/.exec(note.body)?.[1]) || "";
    return [...names.matchAll(/@([\w.-]+)/g)].map(([, login = ""]) =>
      change(`note-${note.id}`, "assigned", login, note.author, note.created_at),
    );
  });
  return [...labelled, ...assigned].toSorted((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
}

const pageOf = ({ web }: GitLab, { number, isPull }: Place, note: number): string =>
  `${web}/-/${isPull ? "merge_requests" : "issues"}/${number}#note_${note}`;

export async function listPosts(gitlab: GitLab, place: Place): Promise<Post[]> {
  const { api, project } = gitlab;
  const discussions = await (isMergeRequest(place) ? api.MergeRequestDiscussions : api.IssueDiscussions).all(
    project,
    place.number,
    PAGE,
  );
  function toPost(note: DiscussionNoteSchema, discussion: string): Post {
    const position = note.position as { new_path: string; new_line: number | null } | undefined;
    return {
      kind: position ? "line" : "comment",
      id: String(note.id),
      url: pageOf(gitlab, place, note.id),
      author: toUser(note.author),
      body: note.body,
      createdAt: new Date(note.created_at),
      // Resolving a discussion, or pushing to its line, also moves `updated_at`.
      isEdited: note.type === null && wasEdited(note.created_at, note.updated_at),
      line: position && { path: position.new_path, number: position.new_line ?? undefined },
      discussion: place.isPull ? discussion : undefined,
    };
  }
  // An internal note is for members only, and a reply may not be.
  return discussions.flatMap(({ id, notes = [] }) =>
    notes.filter((note) => !note.system && !note.internal && !note.confidential).map((note) => toPost(note, id)),
  );
}

export async function comment(gitlab: GitLab, place: Place, body: string): Promise<string> {
  const { api, project } = gitlab;
  const note = await (isMergeRequest(place) ? api.MergeRequestNotes : api.IssueNotes).create(
    project,
    place.number,
    body,
  );
  return pageOf(gitlab, place, note.id);
}
