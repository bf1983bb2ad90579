// What people do on each forge, behind one set of verbs. `by` is a login, and the bot is `robo`.
import { readFileSync } from "node:fs";
import { git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { startGitea } from "#e2e/support/gitea.ts";
import { startGitHub } from "#e2e/support/github.ts";
import { startGitLab } from "#e2e/support/gitlab.ts";
import { until } from "#e2e/support/server.ts";

export const LABEL = "ship it";
export const WEBHOOK_SECRET = "a-webhook-secret-1";

/** `sam` may write on the forge, but is not linked to a user. */
const ROLES = { robo: "write", alice: "write", bob: "write", rita: "read", sam: "write" };
const FILES = {
  ...SAMPLE_FILES,
  ".github/pull_request_template.md": "<!-- Be brief. -->\n## Risk\n\n- [ ] It is tested\n",
};
const now = () => new Date().toISOString();

function mergeBranch(clone, branch) {
  git(clone, "fetch", "-q", "origin", `${branch}`);
  git(clone, "push", "-q", "origin", "FETCH_HEAD:refs/heads/main");
}

async function gitea() {
  const server = await startGitea();
  for (const login of Object.keys(ROLES)) await server.addUser(login);
  const { url, clone, path } = await server.addRepo("api", FILES, ROLES);
  const api = (by, line, body) => server.api(by, line.replace(" ", ` ${path}`), body);
  const label = await api("acme", "POST /labels", { name: LABEL, color: "#00aa00" });
  await server.api("robo", "POST /user/keys", { title: "key", key: readFileSync(`${server.sshKey}.pub`, "utf8") });
  const token = await server.addToken("robo", ["write:repository", "write:issue", "read:user"]);
  return {
    ...{ server, api, url, clone, token, forgeUrl: server.url, stop: server.stop },
    openIssue: async (by, title, body, labels) =>
      (await api(by, "POST /issues", { title, body, labels: labels && [label.id] })).number,
    assign: (by, number) => api(by, `PATCH /issues/${number}`, { assignees: ["robo"] }),
    label: (by, number) => api(by, `POST /issues/${number}/labels`, { labels: [label.id] }),
    comment: (by, { number }, body) => api(by, `POST /issues/${number}/comments`, { body }),
    review: (by, number, body, { line, ...comment }) =>
      api(by, `POST /pulls/${number}/reviews`, {
        event: "REQUEST_CHANGES",
        body,
        comments: [{ ...comment, new_position: line }],
      }),
    setCheck: (commit, context, passes, description) =>
      api("acme", `POST /statuses/${commit}`, { context, state: passes ? "success" : "failure", description }),
    // Gitea learns of a pushed branch a moment later.
    openPull: async (by, head) =>
      (await until(() => api(by, "POST /pulls", { head, base: "main", title: `Add ${head}` }).catch(() => false)))
        .number,
    merge: (number) =>
      until(() =>
        api("alice", `POST /pulls/${number}/merge`, { Do: "merge" }).then(
          () => true,
          () => false,
        ),
      ),
    protect: (rule_name) => api("acme", "POST /branch_protections", { rule_name, enable_push: true }),
    close: (number) => api("alice", `PATCH /pulls/${number}`, { state: "closed" }),
    pulls: async () =>
      (await api("acme", "GET /pulls?state=all")).map(({ number, title, body, draft, head, base }) => ({
        number,
        title,
        body,
        draft,
        branch: head.label,
        base: base.label,
      })),
    async postsOfBot({ number, isPull }) {
      const reviews = isPull ? await api("acme", `GET /pulls/${number}/reviews`) : [];
      const onLines = await Promise.all(
        reviews.map(({ id }) => api("acme", `GET /pulls/${number}/reviews/${id}/comments`)),
      );
      const posts = [...(await api("acme", `GET /issues/${number}/comments`)), ...reviews, ...onLines.flat()];
      return posts.filter(({ user, body }) => user.login === "robo" && body).map(({ body, path }) => ({ body, path }));
    },
  };
}

async function github() {
  const server = await startGitHub();
  const repo = server.addRepo("acme/api", FILES);
  for (const [login, role] of Object.entries(ROLES)) repo.roles.set(server.addUser(login).login, role);
  const user = (login) => server.users.get(login);
  const at = (number) => repo.issues[number - 1];
  const end = (number, fields) =>
    Object.assign(at(number), { state: "closed", closed_at: now(), updated_at: now() }, fields);
  const label = (by, number) =>
    repo.addEvent(at(number), { event: "labeled", actor: user(by), label: { name: LABEL } });
  return {
    ...{ server, label, url: repo.url, clone: repo.clone, forgeUrl: server.url, stop: server.close },
    token: server.addToken(repo.name, { scopes: "repo, workflow", owner: user("robo") }),
    openIssue(by, title, body, labels) {
      const { number } = repo.addIssue({ title, body, user: user(by) });
      if (labels) label(by, number);
      return number;
    },
    assign: (by, number) =>
      repo.addEvent(at(number), { event: "assigned", actor: user("robo"), assigner: user(by), assignee: user("robo") }),
    comment: (by, { number }, body) => repo.addComment(at(number), { body, user: user(by) }),
    review: (by, number, body, comment) =>
      repo.addReview(at(number), { body, user: user(by), state: "CHANGES_REQUESTED", comments: [comment] }),
    setCheck(head_sha, name, passes, log) {
      server.logs.set(repo.checks.length + 1, log);
      const conclusion = passes ? "success" : "failure";
      repo.checks.push({
        id: repo.checks.length + 1,
        head_sha,
        name,
        conclusion,
        app: { slug: "github-actions" },
        output: {},
      });
    },
    openPull: (by, head) => repo.addPull({ title: `Add ${head}`, head, base: "main", user: user(by) }).number,
    merge: (number) => mergeBranch(repo.clone, at(number).head.ref) ?? end(number, { merged_at: now() }),
    protect: (branch) => repo.protectedBranches.add(branch),
    close: end,
    pulls: () =>
      repo.pulls.map(({ number, title, body, draft, head }) => ({ number, title, body, draft, branch: head.ref })),
    postsOfBot({ number }) {
      const { comments, reviews = [] } = at(number);
      const posts = [...comments, ...reviews, ...reviews.flatMap((review) => review.comments ?? [])];
      return posts.filter((post) => post.user.type === "Bot" && post.body).map(({ body, path }) => ({ body, path }));
    },
  };
}

async function gitlab() {
  const server = await startGitLab(FILES, ROLES);
  const { issues, merge_requests: requests } = server.lists;
  const at = ({ number, isPull }) => (isPull ? requests : issues)[number - 1];
  const end = (number, fields) => Object.assign(requests[number - 1], { updated_at: now() }, fields);
  const label = (by, number) => server.addLabel(issues[number - 1], by, LABEL);
  return {
    ...{
      server,
      label,
      url: server.repoUrl,
      clone: server.clone,
      token: server.token,
      forgeUrl: server.url,
      stop: server.close,
    },
    openIssue(by, title, description, labels) {
      const { iid } = server.add("issues", by, { title, description });
      if (labels) label(by, iid);
      return iid;
    },
    assign(by, number) {
      issues[number - 1].assignees.push(server.user("robo"));
      server.addNote(issues[number - 1], by, "assigned to @robo", { system: true });
    },
    comment: (by, place, body) => server.addNote(at(place), by, body),
    review(by, number, summary, { path, line, body }) {
      server.addNote(requests[number - 1], by, summary);
      server.addNote(requests[number - 1], by, body, { position: { new_path: path, new_line: line } });
    },
    setCheck: (commit, name, passes, log) => server.addJob(commit, name, passes ? "success" : "failed", log),
    openPull: (by, source_branch) =>
      server.addRequest(by, { source_branch, target_branch: "main", title: `Add ${source_branch}` }).iid,
    merge: (number) =>
      mergeBranch(server.clone, requests[number - 1].source_branch) ??
      end(number, { state: "merged", merged_at: now() }),
    protect: (branch) => server.protectedBranches.add(branch),
    close: (number) => end(number, { state: "closed", closed_at: now() }),
    pulls: () =>
      requests.map(server.sync).map(({ iid, title, description, draft, source_branch }) => ({
        number: iid,
        title,
        body: description,
        draft,
        branch: source_branch,
      })),
    postsOfBot: (place) =>
      at(place).discussions.flatMap(({ notes }) =>
        notes
          .filter(({ author }) => author.username === "robo")
          .map(({ body }) => ({ body, path: notes[0].position?.new_path })),
      ),
  };
}

export const DRIVERS = { gitea, github, gitlab };
